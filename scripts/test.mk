# SPDX-License-Identifier: GPL-2.0-only

SUITE ?= $(SUITES)
ALL_SUITES = $(sort $(basename $(filter %.run,$(.VARIABLES))))
JOBS := $(shell nproc)
RESULTS := $(B)/results

# A run is SUITE@KERNEL. KERNEL= moves guest suites to other kernels.
kernels_of = $(if $(filter host,$($1.kernels)),host,$(or $(KERNEL),$($1.kernels),6.12))
RUNS = $(foreach s,$(SUITE),$(addprefix $s@,$(call kernels_of,$s)))
suite = $(firstword $(subst @, ,$1))
kernel = $(lastword $(subst @, ,$1))
# The words under $(B) that a suite names. A pattern is left to the guest's shell.
built_for = $(foreach w,$(filter $(B)/%,$(subst ', ,$($1.run)) $($1.files)), \
	$(if $(findstring *,$w),,$w))

.PHONY: test test-build test-programs test-kcsan fuzz coverage demo shell
test-programs: userspace $(TEST_PROGRAMS)

test-build: userspace $(foreach s,$(SUITE),$(call built_for,$s)) \
	$(if $(filter file,$(origin SUITE)),$(TEST_PROGRAMS))
	@:

define run_suite
	@tests/vm/suite $(RESULTS)/$1.tap $(call kernel,$1) $($2.options) \
		$(addprefix --file ,$($2.files)) -- $($2.run)

endef

test:
	$(foreach s,$(SUITE),$(if $($s.run),,$(error no suite is named $s; try one of: $(ALL_SUITES))))
	@scripts/setup test
	@tests/vm/kernel source $(filter-out host,$(sort $(foreach r,$(RUNS),$(call kernel,$r))))
	@$(MAKE) -s -j$(JOBS) test-build
	@mkdir -p $(RESULTS)
	$(foreach r,$(RUNS),$(call run_suite,$r,$(call suite,$r)))
	@awk -f tests/vm/tap.awk $(RUNS:%=$(RESULTS)/%.tap) </dev/null

test-kcsan:
	@$(MAKE) test SUITE='$(KCSAN_SUITES)' KERNEL=kcsan

fuzz:
	@$(MAKE) test SUITE='$(FUZZ_SUITES)'

COVERAGE_SUITES += $(foreach s,$(SUITES),$(if $(filter debug,$($s.kernels)),$s))
COVERAGE_MIN_PERCENT := 90

coverage:
	@scripts/setup coverage
	@rm -rf $(RESULTS)/*@gcov.out
	@$(MAKE) test SUITE='$(sort $(COVERAGE_SUITES))' KERNEL=gcov
	@scripts/coverage $(COVERAGE_MIN_PERCENT) $(RESULTS)/*@gcov.out

demo:
	@echo "Building kvcache, and booting a guest to load it in"
	@tests/vm/run --no-load scripts/demo

shell:
	@tests/vm/run --shell $(addprefix --kernel ,$(KERNEL))
