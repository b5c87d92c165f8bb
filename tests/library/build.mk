# SPDX-License-Identifier: GPL-2.0-only
LIBRARY_TEST := $(B)/tests/library/calls

$(B)/obj/tests/library/calls.o: override CPPFLAGS += -isystem $(KSELFTEST)
$(B)/obj/tests/library/calls.o: | $(LINUX_SOURCE)

# Against the shared library, so that a function missing from its map fails to link.
$(LIBRARY_TEST): $(B)/obj/tests/library/calls.o $(B)/lib/libkvcache.so
	$(LINK) -L$(B)/lib -lkvcache -pthread

TEST_PROGRAMS += $(LIBRARY_TEST)

SUITES += library library-interface
library.run := $(LIBRARY_TEST)
library-interface.run := 'tests/library/interface $(LIBRARY_TEST)'
library-interface.kernels := host
