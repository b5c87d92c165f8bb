# SPDX-License-Identifier: GPL-2.0-only
# Plays a later release: builds the module with one more field in each structure of the
# ABI, and runs today's programs on it.

GROWN := $(B)/growth
GROWN_HEADERS := $(GROWN)/uapi/kvcache.h $(GROWN)/uapi/statistics.h

# An event ends with its key, and grows in another way.
$(GROWN)/uapi/kvcache.h: uapi/kvcache.h
	@mkdir -p $(@D)
	sed '/^struct kvcache_event /,/^};/b; /^struct /,/^};/s/^};/\t__u64 added_later;\n&/' $< >$@

$(GROWN)/uapi/statistics.h: uapi/statistics.h
	@mkdir -p $(@D)
	sed 's/^#define KVCACHE_COUNTERS(X)/& X(added_later)/' $< >$@

$(GROWN)/kvcache.ko: $(GROWN_HEADERS) $(wildcard Kbuild kmod/* kmod/*/*)
	tests/vm/kernel 6.1
	+scripts/build-module $(@D)/kmod $(KVCACHE_CACHE)/6.1/build -s \
		CONFIG_DEBUG_INFO_BTF_MODULES= KCPPFLAGS='-iquote $(abspath $(GROWN)/uapi)'
	cp $(@D)/kmod/kvcache.ko $@

GROWTH_PROGRAMS := $(addprefix $(B)/selftests/,sizes strings keyspace leases events)

SUITES += growth
growth.kernels := 6.1
growth.run := $(GROWTH_PROGRAMS:%='tests/growth/run $(GROWN)/kvcache.ko %')
growth.files := $(GROWN)/kvcache.ko $(GROWTH_PROGRAMS)
growth.options := --no-load
