# SPDX-License-Identifier: GPL-2.0-only
# The targets that run tests. The suites are declared in tests/*/build.mk, in the way
# that docs/contributing.md describes.

JOBS := $(shell nproc)
RESULTS := $(B)/results
DEFAULT_KERNEL := $(shell bash -c '. tests/vm/common.sh && default_kernel')
ALL_SUITES = $(sort $(basename $(filter %.run,$(.VARIABLES))))

# A run is one suite on one kernel, written SUITE@KERNEL. The kernel "host" stands
# for this machine, with no guest.
suite = $(firstword $(subst @, ,$1))
kernel = $(lastword $(subst @, ,$1))
# Outside Debian, the default kernel stands in for 6.12.
declared_kernels = $(patsubst 6.12,$(DEFAULT_KERNEL),$(or $($1.kernels),6.12))
# $(call suites_on,KERNELS): the members of SUITES that declare one of KERNELS.
suites_on = $(foreach s,$(SUITES),$(if $(filter $1,$(call declared_kernels,$s)),$s))

# KERNEL= moves the guest suites to that kernel. Unless SUITE= asks for it, a suite
# that needs some other kernel, as KUnit needs "debug", is then left out.
SUITE ?= $(if $(KERNEL),$(call suites_on,host $(DEFAULT_KERNEL) $(KERNEL)),$(SUITES))
SUITE_IS_NAMED := $(filter-out file,$(origin SUITE))
kernels_of = $(or $(filter host,$($1.kernels)),$(KERNEL),$(call declared_kernels,$1))
runs_of = $(addprefix $1@,$(call kernels_of,$1))

# "make test" keeps to the default kernel, the host and KERNEL=. If SUITE= names a
# suite that runs on none of them, it runs on the kernels that it declares. SLOW_SUITES
# are left to "make test-rest", unless SUITE= names them.
quick_runs_of = $(or $(filter $(addprefix %@,host $(DEFAULT_KERNEL) $(KERNEL)),$(call runs_of,$1)), \
	$(if $(SUITE_IS_NAMED),$(call runs_of,$1)))
QUICK_SUITES = $(filter-out $(if $(SUITE_IS_NAMED),,$(SLOW_SUITES)),$(SUITE))
QUICK_RUNS = $(foreach s,$(QUICK_SUITES),$(call quick_runs_of,$s))
ALL_RUNS = $(foreach s,$(SUITE),$(call runs_of,$s))

test: RUNS = $(QUICK_RUNS)
test-rest: RUNS = $(filter-out $(QUICK_RUNS),$(ALL_RUNS))
test-all: RUNS = $(ALL_RUNS)

# The files to build for a suite: the paths under $(B) in its commands and its files.
# A path with a "*" is no file, but a pattern for the guest's shell to expand.
built_for = $(foreach w,$(filter $(B)/%,$(subst ', ,$($1.run)) $($1.files)), \
	$(if $(findstring *,$w),,$w))

.PHONY: test test-rest test-all test-build test-run test-programs test-kcsan fuzz coverage demo shell
test-programs: userspace $(TEST_PROGRAMS)

test-build: userspace $(foreach s,$(SUITE),$(call built_for,$s)) \
	$(if $(SUITE_IS_NAMED),,$(TEST_PROGRAMS))
	@:

# $(call run_suite,RUN,SUITE). The empty line makes each run a recipe line of its own.
define run_suite
	@tests/vm/suite $(RESULTS)/$1.tap $(call kernel,$1) $($2.options) \
		$(addprefix --file ,$($2.files)) -- $($2.run)

endef

test test-rest test-all:
	$(foreach s,$(SUITE),$(if $($s.run),,$(error no suite is named $s; try one of: $(ALL_SUITES))))
	@scripts/setup test $(foreach s,$(SUITE),$($s.setup))
	@tests/vm/kernel source $(filter-out host,$(sort $(foreach r,$(RUNS),$(call kernel,$r))))
	@$(MAKE) -s -j$(JOBS) test-build
	@$(MAKE) test-run CHOSEN_RUNS='$(RUNS)'

# This has a make of its own, so that a suite's $(wildcard) sees what has just been installed.
# A failed run does not stop the others. The last line reads all their logs, and decides.
test-run:
	@mkdir -p $(RESULTS)
	$(foreach r,$(CHOSEN_RUNS),$(call run_suite,$r,$(call suite,$r)))
	@awk -f tests/vm/tap.awk $(CHOSEN_RUNS:%=$(RESULTS)/%.tap) </dev/null

test-kcsan:
	@$(MAKE) test-all SUITE='$(KCSAN_SUITES)' KERNEL=kcsan

fuzz:
	@$(MAKE) test-all SUITE='$(FUZZ_SUITES)'

COVERAGE_SUITES += $(call suites_on,debug)
COVERAGE_MIN_PERCENT := 90

coverage:
	@scripts/setup coverage
	@rm -rf $(RESULTS)/*@gcov.out
	@$(MAKE) test-all SUITE='$(sort $(COVERAGE_SUITES))' KERNEL=gcov
	@scripts/coverage $(COVERAGE_MIN_PERCENT) $(RESULTS)/*@gcov.out

demo:
	@echo "Building kvcache, and booting a guest to load it in"
	@tests/vm/run --no-load $(addprefix --kernel ,$(KERNEL)) scripts/demo

shell:
	@tests/vm/run --shell $(addprefix --kernel ,$(KERNEL))
