# SPDX-License-Identifier: GPL-2.0-only
# Each C file here is one test program. Static linking makes the harness's
# forks cheap under emulation, and spares the guest a 32-bit libc.

SELFTEST_CFLAGS := -isystem $(KSELFTEST) -Wno-unused-parameter -Wno-missing-field-initializers
LINT_CFLAGS += $(SELFTEST_CFLAGS)

selftest_lib = $(patsubst %.c,$(B)/$1/%.o,$(wildcard tests/selftests/lib/*.c))
selftests = $(addprefix $(B)/selftests/,$1)

$(B)/obj/tests/selftests/%.o: BASE_CFLAGS += $(SELFTEST_CFLAGS)
$(B)/obj32/tests/selftests/%.o: BASE_CFLAGS += $(SELFTEST_CFLAGS)

$(B)/selftests/%: $(B)/obj/tests/selftests/%.o $(call selftest_lib,obj)
	$(LINK) -static -s

$(B)/selftests32/%: $(B)/obj32/tests/selftests/%.o $(call selftest_lib,obj32)
	$(LINK) -static -s -m32

SELFTESTS_ABI := ioctl decoding strings keyspace batch scan settings expiry tenants leases \
	events permissions buffers disclosure
SELFTESTS_MEMORY := policies eviction memory pressure lifecycle
SELFTESTS_RACES := races atomicity

SUITES += selftests
selftests.run := $(call selftests,$(SELFTESTS_ABI))
