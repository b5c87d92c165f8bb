# SPDX-License-Identifier: GPL-2.0-only
KVBENCH := $(B)/tests/kvbench
KVBENCH_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard tests/bench/guest/*.c))

$(KVBENCH): LDLIBS += -lbpf -llmdb -lm
$(KVBENCH): $(KVBENCH_OBJS) $(addprefix $(B)/obj/tests/selftests/lib/,cpus.o guest.o) \
		$(B)/lib/libkvcache.a
	$(LINK)

TEST_PROGRAMS += $(KVBENCH)

# Debian's interpreter is the one that has Debian's matplotlib.
BENCH_PYTHON := PYTHONPATH=tests /usr/bin/python3 -B

.PHONY: bench bench-docs
bench: setup-bench $(KVBENCH) $(addprefix bench-client-,$(filter $(or $(SECTION),%),$(BINDINGS)))
	@$(BENCH_PYTHON) -m bench run $(addprefix --section ,$(SECTION)) \
		$(addprefix --store ,$(STORE)) $(if $(TRACES),--traces '$(TRACES)')

bench-docs:
	@$(BENCH_PYTHON) -m bench docs

SUITES += bench-report
bench-report.run := '$(BENCH_PYTHON) -m bench.selftest'
bench-report.kernels := host
