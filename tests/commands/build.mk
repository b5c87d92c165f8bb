# SPDX-License-Identifier: GPL-2.0-only

# CASES=DIRECTORY adds a folder of NAME.cmds and NAME.expected files.
COMMAND_CASES := $(patsubst %/,%,$(wildcard tests/commands/cases/*/)) $(abspath $(CASES))

SUITES += commands
COVERAGE_SUITES += commands
commands.run := 'tests/commands/run-cases $(COMMAND_CASES)'
commands.files := $(COMMAND_CASES)
commands.options := --program redis-cli --timeout 600

# Each fuzz_*.c is a fuzzer. The other C files here are helpers that all of them link.
COMMAND_FUZZERS := $(patsubst %.c,$(B)/%,$(wildcard tests/commands/fuzz_*.c))
COMMAND_FUZZ_SOURCES := $(filter-out tests/commands/fuzz_%,$(wildcard tests/commands/*.c)) \
	$(RESP_SOURCES) $(COMMANDS_SOURCES)

$(B)/tests/commands/fuzz_resp: $(B)/obj-fuzz/userspace/gateway/requests.o
$(COMMAND_FUZZERS): $(B)/%: $(B)/obj-fuzz/%.o $(COMMAND_FUZZ_SOURCES:%.c=$(B)/obj-fuzz/%.o) \
		$(B)/lib/libkvcache.a
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -Wl,--wrap=ioctl -o $@ $(filter %.o,$^) $(filter %.a,$^)

SUITES += commands-fuzz
commands-fuzz.kernels := host
commands-fuzz.run := $(COMMAND_FUZZERS:%='tests/commands/run-fuzzer % -seed=1 -runs=20000')

FUZZ_SUITES += commands-fuzz-long
commands-fuzz-long.kernels := host
commands-fuzz-long.run := $(COMMAND_FUZZERS:%='tests/commands/run-fuzzer % -max_total_time=300')
