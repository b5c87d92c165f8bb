# SPDX-License-Identifier: GPL-2.0-only
# kvctl replay and kvctl bench. Each C file here is a test program.
SIZING_PROGRAMS := $(patsubst %.c,$(B)/%,$(wildcard tests/sizing/*.c))
SIZING_SCRIPTS := $(call scripts_in,tests/sizing,common.sh)

$(B)/tests/sizing/histogram: $(B)/obj/userspace/kvctl/tools/bench/histogram.o
$(B)/tests/sizing/zipf: LDLIBS += -lm
$(B)/tests/sizing/zipf: $(B)/obj/userspace/kvctl/tools/bench/zipf.o
$(SIZING_PROGRAMS): $(B)/%: $(B)/obj/%.o
	$(LINK)

TEST_PROGRAMS += $(SIZING_PROGRAMS)

SUITES += sizing
sizing.run := $(SIZING_PROGRAMS) $(SIZING_SCRIPTS:%='bash %')
sizing.options := --program bash --program setpriv --program script --timeout 400
sizing.files := tests/sizing
