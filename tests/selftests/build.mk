# SPDX-License-Identifier: GPL-2.0-only
# Each C file here is one test program. A program that needs a special guest has a
# suite of its own. All others run in "selftests" and "compat", at the end of this file.
#
# Static linking makes forks cheap under emulation, and spares the guest a 32-bit libc.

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

SELFTESTS := $(call selftests,$(sort $(basename $(notdir $(wildcard tests/selftests/*.c)))))
SELFTESTS_MEMORY := $(call selftests,policies eviction batch_room memory pressure lifecycle \
	crowds overwrites refusals patches model quiet txn_room turns)
SELFTESTS_RACES := $(call selftests,races atomicity)
# A small guest, so that the tests of host pressure have little to use up. With the largest
# pages, some tests need caps that are 16 times as large: see scaled() in lib/guest.h.
SELFTEST_GUEST := --ram $(if $(filter %-64k,$(KERNEL)),1024,384)

TEST_PROGRAMS += $(SELFTESTS)

# In these guests, most of the memory is of a kind that the kernel cannot allocate
# for itself: ZONE_MOVABLE, or a CMA area.
SUITES += movable movable-cma
movable.run := $(call selftests,movable)
movable.kernels := 6.1 6.12
movable.options := --ram 1024 --append kernelcore=200M
movable-cma.run := $(movable.run)
movable-cma.kernels := debug
movable-cma.options := --ram 1024 --append cma=600M

# Several caches in a guest that is too small for their caps.
SUITES += shortage
shortage.run := $(call selftests,shortage)
shortage.kernels := 6.1 debug
shortage.options := --ram 256 --timeout 600

# From 512 MB, the kernel uses huge pages and raises its watermarks for their sake.
SUITES += watermarks
watermarks.run := $(call selftests,watermarks)
watermarks.kernels := 6.1
watermarks.options := --ram 768 --timeout 600

# A large node and a small one, with a CPU each.
numa_node = -object memory-backend-ram,id=ram$1,size=$2M -numa node,nodeid=$1,cpus=$1,memdev=ram$1
SUITES += numa
numa.run := $(call selftests,numa)
numa.kernels := 6.1
numa.options := --ram 1024 --timeout 600 \
	--qemu '-smp 2,sockets=2 $(call numa_node,0,896) $(call numa_node,1,128)'

SUITES += faults
faults.run := $(call selftests,faults init_faults reloads) '$(B)/selftests/fuzz 40000 1 2'
faults.kernels := debug
faults.options := $(SELFTEST_GUEST) --timeout 900

SUITES += timing
timing.run := $(call selftests,timing)
timing.options := $(SELFTEST_GUEST) --icount

# This guest boots the compressed kernel: when a guest wakes, QEMU loads the usual ELF
# image again, over the sleeping kernel. It has one CPU: with two, QEMU 7.2 now and then
# wakes the first with garbage in its flags, and the kernel dies, module or no module.
SUITES += suspend
suspend.run := $(call selftests,suspend)
suspend.options = $(SELFTEST_GUEST) --cpus 1 --append no_console_suspend \
	--qemu "-kernel $$(echo $(KVCACHE_CACHE)/$(or $(KERNEL),$(DEFAULT_KERNEL))/root/boot/vmlinuz-*)"

# Runs only when named. It restarts a CPU, and so can meet the same fault of QEMU.
hotplug.run := $(call selftests,hotplug)
hotplug.kernels := 6.1 6.12 rt debug
hotplug.options := $(SELFTEST_GUEST)

KCSAN_SUITES += races
races.run := $(SELFTESTS_RACES) $(call selftests,leases wait_queues events)
races.options := $(SELFTEST_GUEST) --timeout 1500 --env KVCACHE_RACE_MS=$(or $(RACE_MS),5000)

# Tests that the other suites run on a smaller scale.
soak.run := $(call selftests,memory pressure reloads tenants)
soak.options := $(SELFTEST_GUEST) --timeout 1500 --env KVCACHE_SOAK=1
soak-init.run := $(call selftests,init_faults)
soak-init.kernels := debug
soak-init.options := $(soak.options)

# make fuzz [CALLS=N] [SEED=N]
FUZZ_SUITES += fuzz-ioctl
fuzz-ioctl.run = '$(B)/selftests/fuzz $(or $(CALLS),1000000) $(or $(SEED),$(shell date +%s)) 2'
fuzz-ioctl.kernels := debug
fuzz-ioctl.options = $(SELFTEST_GUEST) --timeout $(shell expr 300 + $(or $(CALLS),1000000) / 100)

# What no special guest has taken. The suites "races" and "soak" are not named here,
# because they repeat tests that must also run in the usual way.
SELFTESTS_USUAL := $(call not_run_by,movable shortage watermarks numa faults timing suspend \
	hotplug,$(SELFTESTS))
# The tests of the ioctl interface, whose structures a 32-bit program could get wrong.
SELFTESTS_INTERFACE := $(filter-out $(SELFTESTS_MEMORY) $(SELFTESTS_RACES),$(SELFTESTS_USUAL))

SUITES += compat
SLOW_SUITES += compat
compat.run := $(SELFTESTS_INTERFACE:$(B)/selftests/%=$(B)/selftests32/%) \
	'tests/selftests/guard $(B)/selftests/*'
compat.files := $(SELFTESTS)
compat.options := $(SELFTEST_GUEST)

SUITES += selftests
selftests.run := $(SELFTESTS_INTERFACE) $(SELFTESTS_MEMORY) $(SELFTESTS_RACES) \
	$(call not_run_by,compat,$(call scripts_in,tests/selftests))
selftests.kernels := 6.1 6.12 rt debug
selftests.options := $(SELFTEST_GUEST) --timeout 1500
