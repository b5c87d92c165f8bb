# SPDX-License-Identifier: GPL-2.0-only
# Each C file here is one test program.
LIBRARY_TESTS := $(patsubst %.c,$(B)/%,$(sort $(wildcard tests/library/*.c)))
LIBRARY_TEST_OBJS := $(LIBRARY_TESTS:$(B)/%=$(B)/obj/%.o)

$(LIBRARY_TEST_OBJS): override CPPFLAGS += -isystem $(KSELFTEST)
$(LIBRARY_TEST_OBJS): | $(LINUX_SOURCE)

# Against the shared library, so that a function missing from its map fails to link.
$(LIBRARY_TESTS): $(B)/%: $(B)/obj/%.o $(B)/obj/tests/selftests/lib/guest.o \
		$(B)/lib/libkvcache.so
	$(LINK) -L$(B)/lib -lkvcache -pthread

TEST_PROGRAMS += $(LIBRARY_TESTS)

SUITES += library library-interface
library-interface.run := 'tests/library/interface $(LIBRARY_TESTS)'
library-interface.kernels := host
library.run := $(LIBRARY_TESTS) $(call not_run_by,library-interface,$(call scripts_in,tests/library))
