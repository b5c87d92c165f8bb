# SPDX-License-Identifier: GPL-2.0-only
# The collections' tree on the host, under ASan and UBSan, over the stand-in of store.h.
COLLECTION_TEST_SOURCES := $(wildcard userspace/collections/*.c) userspace/resp/buffer.c \
	$(addprefix tests/collections/,store.c shapes.c forge.c)
COLLECTION_TESTS := $(B)/tests/collections/model $(B)/tests/collections/limits
COLLECTION_FUZZER := $(B)/tests/collections/fuzz_damage

# These take the sanitizers alone, as a fuzzer's coverage counters would make them slow.
ASAN_CFLAGS := $(FUZZ_CFLAGS) -fno-sanitize=fuzzer,fuzzer-no-link

$(B)/obj-asan/%.o: %.c | $(LINUX_SOURCE)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(ASAN_CFLAGS) $(COMPILE) $(SELFTEST_CFLAGS)

$(COLLECTION_TESTS): $(B)/%: $(B)/obj-asan/%.o $(COLLECTION_TEST_SOURCES:%.c=$(B)/obj-asan/%.o)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(ASAN_CFLAGS) -o $@ $(filter %.o,$^)

$(COLLECTION_FUZZER): $(B)/%: $(B)/obj-fuzz/%.o $(COLLECTION_TEST_SOURCES:%.c=$(B)/obj-fuzz/%.o)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -o $@ $(filter %.o,$^)

SUITES += collections
collections.kernels := host
collections.run := $(COLLECTION_TESTS) \
	'tests/commands/run-fuzzer $(COLLECTION_FUZZER) -seed=1 -runs=5000'

FUZZ_SUITES += collections-fuzz-long
collections-fuzz-long.kernels := host
collections-fuzz-long.run := 'tests/commands/run-fuzzer $(COLLECTION_FUZZER) -max_total_time=300'
