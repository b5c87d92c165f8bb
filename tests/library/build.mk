# SPDX-License-Identifier: GPL-2.0-only
# Each C file here is one test program.
LIBRARY_TESTS := $(patsubst %.c,$(B)/%,$(sort $(wildcard tests/library/*.c)))
LIBRARY_TEST_OBJS := $(LIBRARY_TESTS:$(B)/%=$(B)/obj/%.o)

$(LIBRARY_TEST_OBJS): override CPPFLAGS += $(SELFTEST_CFLAGS)
$(LIBRARY_TEST_OBJS): | $(LINUX_SOURCE)

# Against the shared library, so that a function missing from its map fails to link.
$(LIBRARY_TESTS): $(B)/%: $(B)/obj/%.o $(B)/lib/libkvcache.so \
		$(patsubst %.c,$(B)/obj/%.o,$(wildcard tests/selftests/lib/*.c))
	$(LINK) -L$(B)/lib -lkvcache -pthread

TEST_PROGRAMS += $(LIBRARY_TESTS)

# Local copies depend on the module's memory ordering and on mmap(), so they run on each kernel.
SUITES += copies
copies.run := $(filter $(B)/tests/library/cop%,$(LIBRARY_TESTS))
copies.kernels := 6.1 6.12 rt debug

KCSAN_SUITES += copy-races
copy-races.run := $(B)/tests/library/copy_races
copy-races.options = $(races.options)

SUITES += library library-interface
library-interface.run := 'tests/library/interface $(LIBRARY_TESTS)'
library-interface.kernels := host
library.run := $(call not_run_by,copies,$(LIBRARY_TESTS)) \
	$(call not_run_by,library-interface,$(call scripts_in,tests/library))
