# SPDX-License-Identifier: GPL-2.0-only

# CASES=DIRECTORY adds a folder of NAME.cmds and NAME.expected files.
COMMAND_CASES := $(patsubst %/,%,$(wildcard tests/commands/cases/*/)) $(abspath $(CASES))

SUITES += commands
COVERAGE_SUITES += commands
commands.run := 'tests/commands/run-cases $(COMMAND_CASES)'
commands.files := $(COMMAND_CASES)
commands.options := --program redis-cli --timeout 600

# The command layer over the stand-in for the kernel, which fake_kernel.h describes.
FAKE_SOURCES := $(wildcard tests/commands/fake_*.c) tests/selftests/lib/contract.c \
	$(RESP_SOURCES) $(COMMANDS_SOURCES)
FAKE_OBJS := $(FAKE_SOURCES:%.c=$(B)/obj-fuzz/%.o) $(COMMANDS_ARCHIVES)
FAKE_LINK = -Wl,--wrap=ioctl,--gc-sections -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LDLIBS) \
	$(COMMANDS_LIBS)

# Only its rules for flags and fields are wanted. The linker drops the rest,
# which needs the library of the selftests.
$(B)/obj-fuzz/tests/selftests/lib/contract.o: BASE_CFLAGS += -Wno-missing-field-initializers \
	-ffunction-sections -fno-sanitize=all

# Each fuzz_*.c is a fuzzer.
COMMAND_FUZZERS := $(patsubst %.c,$(B)/%,$(wildcard tests/commands/fuzz_*.c))

$(B)/tests/commands/fuzz_resp: $(B)/obj-fuzz/userspace/gateway/requests.o
$(COMMAND_FUZZERS): $(B)/%: $(B)/obj-fuzz/%.o $(B)/obj-fuzz/tests/commands/fuzz.o $(FAKE_OBJS)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) $(FAKE_LINK)

# kvctl and the gateway with the fuzzers' sanitizers. They need no module: give
# them /dev/null as their device. The keys last as long as the process.
FAKE_KVCTL := $(B)/tests/commands/kvctl
FAKE_GATEWAY := $(B)/tests/commands/kvcache-gateway

$(B)/obj-fuzz/userspace/kvctl/main.o: BASE_CFLAGS += $(KVCTL_VERSION)
$(B)/obj-fuzz/userspace/gateway/options.o: BASE_CFLAGS += $(COMMANDS_CFLAGS)
$(FAKE_KVCTL): LDLIBS += $(KVCTL_LIBS)
$(FAKE_KVCTL): $(KVCTL_OBJS:$(B)/obj/%=$(B)/obj-fuzz/%)
$(FAKE_GATEWAY): LDLIBS += -levent_core
$(FAKE_GATEWAY): $(GATEWAY_OBJS:$(B)/obj/%=$(B)/obj-fuzz/%)
$(FAKE_KVCTL) $(FAKE_GATEWAY): $(FAKE_OBJS)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(subst =fuzzer,=fuzzer-no-link,$(FUZZ_CFLAGS)) $(FAKE_LINK)

# The cases that are left out need the module's settings.
FAKE_CASES := $(filter-out %/redis/server.cmds %/kvcache/differences.cmds, \
	$(wildcard tests/commands/cases/*/*.cmds tests/commands/fake-cases/*.cmds))

SUITES += commands-fuzz
SLOW_SUITES += commands-fuzz
commands-fuzz.kernels := host
commands-fuzz.run := 'tests/commands/run-fake-cases $(FAKE_KVCTL) $(FAKE_CASES)' \
	$(COMMAND_FUZZERS:%='tests/commands/run-fuzzer % -seed=1 -runs=20000')
commands-fuzz.files := $(FAKE_GATEWAY)

FUZZ_SUITES += commands-fuzz-long
commands-fuzz-long.kernels := host
commands-fuzz-long.run := $(COMMAND_FUZZERS:%='tests/commands/run-fuzzer % -max_total_time=300')
