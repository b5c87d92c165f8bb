# SPDX-License-Identifier: GPL-2.0-only

# CASES=DIRECTORY adds a folder of NAME.cmds and NAME.expected files.
COMMAND_CASES := tests/commands/cases/redis tests/commands/cases/kvcache $(abspath $(CASES))

SUITES += commands
COVERAGE_SUITES += commands
commands.run := 'tests/commands/run-cases $(COMMAND_CASES)'
commands.files := $(COMMAND_CASES)
commands.options := --program redis-cli --timeout 600

COMMAND_FUZZERS := $(B)/tests/commands/fuzz_lines $(B)/tests/commands/fuzz_resp
COMMANDS_FUZZ_OBJS := $(patsubst %.c,$(B)/obj-fuzz/%.o,$(RESP_SOURCES) $(COMMANDS_SOURCES))

$(B)/tests/commands/fuzz_resp: $(B)/obj-fuzz/userspace/gateway/requests.o
$(COMMAND_FUZZERS): $(B)/%: $(B)/obj-fuzz/%.o $(B)/obj-fuzz/tests/commands/fuzz.o \
		$(B)/obj-fuzz/tests/commands/fake_kernel.o $(COMMANDS_FUZZ_OBJS) $(B)/lib/libkvcache.a
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -Wl,--wrap=ioctl -o $@ $(filter %.o,$^) $(filter %.a,$^)

SUITES += commands-fuzz
commands-fuzz.kernels := host
commands-fuzz.run := $(COMMAND_FUZZERS:%='tests/commands/run-fuzzer % -seed=1 -runs=20000')

FUZZ_SUITES += commands-fuzz-long
commands-fuzz-long.kernels := host
commands-fuzz-long.run := $(COMMAND_FUZZERS:%='tests/commands/run-fuzzer % -max_total_time=300')
