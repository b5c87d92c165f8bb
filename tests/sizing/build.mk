# SPDX-License-Identifier: GPL-2.0-only
# kvctl replay and kvctl bench.

$(B)/tests/histogram: $(B)/obj/tests/sizing/histogram.o \
		$(B)/obj/userspace/kvctl/tools/bench/histogram.o
	$(LINK)

TEST_PROGRAMS += $(B)/tests/histogram

SUITES += sizing
sizing.run := $(B)/tests/histogram 'bash tests/sizing/replay' 'bash tests/sizing/bench'
sizing.options := --program bash --program setpriv --program script --timeout 400
sizing.files := tests/vm/tap.sh tests/sizing
