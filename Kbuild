# SPDX-License-Identifier: GPL-2.0-only
# The layers, from the bottom up. A file uses only its own and earlier ones.

core := $(addprefix base/,clock.o config.o decimal.o glob.o host.o stats.o trace.o)
core += $(addprefix memory/,budget.o store.o retire.o value.o entry.o)
core += $(addprefix structures/,table.o index.o deadlines.o policy.o ghosts.o events.o lease.o)
core += $(addprefix mutation/,shard.o keyspace.o)
core += $(addprefix behaviour/,expire.o evict.o compact.o room.o tidy.o pressure.o txn.o \
	retry.o commit.o scan.o ops_read.o ops_write.o request.o get.o fill.o)
core += lifetime/cache.o
outer := $(addprefix interface/,decode.o batch.o watch.o admin.o ioctl.o sysfs.o device.o)
outer += $(addprefix module/,registry.o main.o)

obj-m := kvcache.o
kvcache-y := $(addprefix kmod/,$(core) $(outer))
ccflags-y := -I$(src)/kmod -I$(src)/uapi

# The KUnit suites get their own copy of the core, so that kvcache.ko exports nothing.
ifdef KVCACHE_KUNIT
obj-m += kvcache_kunit.o
kvcache_kunit-y := $(addprefix tests/kunit/,$(addprefix core/,$(core)) rig.o audit.o \
	$(addsuffix _test.o,text store index expire policy evict model))

$(obj)/tests/kunit/core/%.o: $(src)/kmod/%.c FORCE
	$(call if_changed_rule,cc_o_c)
endif

ifdef KVCACHE_GCOV
GCOV_PROFILE := y
endif
