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

SELFTESTS_CONTRACT := ioctl decoding strings keyspace batch scan settings expiry clock \
	tenants leases events tracepoints permissions buffers stalls disclosure
SELFTESTS_MEMORY := policies eviction batch_room memory pressure lifecycle
SELFTESTS_RACES := races atomicity
SELFTESTS_ALL := $(basename $(notdir $(wildcard tests/selftests/*.c)))
# A small guest, so that the tests of host pressure have little to use up.
SELFTEST_GUEST := --ram 384

TEST_PROGRAMS += $(call selftests,$(SELFTESTS_ALL))

SUITES += selftests
selftests.run := $(call selftests,$(SELFTESTS_CONTRACT) $(SELFTESTS_MEMORY) $(SELFTESTS_RACES))
selftests.kernels := 6.1 6.12 rt debug
selftests.options := $(SELFTEST_GUEST) --timeout 1500

# Most of these guests' memory is of no use to the kernel.
SUITES += movable movable-cma
movable.run := $(call selftests,movable)
movable.kernels := 6.1 6.12
movable.options := --ram 1024 --append kernelcore=200M
movable-cma.run := $(movable.run)
movable-cma.kernels := debug
movable-cma.options := --ram 1024 --append cma=600M

SUITES += faults
faults.run := $(call selftests,faults init_faults reloads) '$(B)/selftests/fuzz 40000 1 2'
faults.kernels := debug
faults.options := $(SELFTEST_GUEST) --timeout 900

SUITES += timing
timing.run := $(call selftests,timing)
timing.options := $(SELFTEST_GUEST) --icount

# On waking, QEMU loads an ELF kernel afresh over the sleeping one, but not a bzImage.
# With two CPUs, QEMU 7.2 now and then wakes the first with garbage in its flags,
# and the kernel dies, with or without the module.
SUITES += suspend
suspend.run := $(call selftests,suspend)
suspend.options := $(SELFTEST_GUEST) --cpus 1 --append no_console_suspend \
	--qemu "-kernel $$(echo $(KVCACHE_CACHE)/$(or $(KERNEL),6.12)/root/boot/vmlinuz-*)"

# Outside "make test": it restarts a CPU, as waking from a suspend does.
hotplug.run := $(call selftests,hotplug)
hotplug.kernels := 6.1 6.12 rt debug
hotplug.options := $(SELFTEST_GUEST)

SUITES += compat
compat.run := $(addprefix $(B)/selftests32/,$(SELFTESTS_CONTRACT)) \
	'tests/selftests/guard $(B)/selftests/*'
compat.files := $(call selftests,$(SELFTESTS_ALL))
compat.options := $(SELFTEST_GUEST)

KCSAN_SUITES += races
races.run := $(call selftests,$(SELFTESTS_RACES) leases events)
races.options := $(SELFTEST_GUEST) --timeout 1500 --env KVCACHE_RACE_MS=$(or $(RACE_MS),5000)

# The cases that "make test" runs on a smaller scale.
soak.run := $(call selftests,memory pressure reloads)
soak.options := $(SELFTEST_GUEST) --timeout 1500 --env KVCACHE_SOAK=1
soak-init.run := $(call selftests,init_faults)
soak-init.kernels := debug
soak-init.options := $(soak.options)

# make fuzz [CALLS=N] [SEED=N]
FUZZ_SUITES += fuzz-ioctl
fuzz-ioctl.run = '$(B)/selftests/fuzz $(or $(CALLS),1000000) $(or $(SEED),$(shell date +%s)) 2'
fuzz-ioctl.kernels := debug
fuzz-ioctl.options = $(SELFTEST_GUEST) --timeout $(shell expr 300 + $(or $(CALLS),1000000) / 100)
