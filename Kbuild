# SPDX-License-Identifier: GPL-2.0-only

ifneq ($(filter 2.% 3.% 4.% 5.% 6.0,$(VERSION).$(PATCHLEVEL)),)
$(error kvcache needs Linux 6.1 or later, and these headers are of $(VERSION).$(PATCHLEVEL))
endif

# The objects for the C files that match some patterns, so that no file needs listing.
objects = $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(addprefix $(src)/,$1))))

obj-m := kvcache.o
kvcache-y := $(call objects,kmod/*.c kmod/*/*.c)
ccflags-y := -I$(src)/kmod -I$(src)/uapi

# The KUnit suites get their own copy of the core, which is the module without its
# devices and parameters. That way kvcache.ko exports nothing.
ifdef KVCACHE_KUNIT
core := $(filter-out kmod/main.o kmod/registry.o kmod/dev/%,$(kvcache-y))

obj-m += kvcache_kunit.o
kvcache_kunit-y := $(core:kmod/%=tests/kunit/core/%) $(call objects,tests/kunit/*.c)
# See kmod/base/iobuf.h.
$(foreach object,$(kvcache_kunit-y),$(eval CFLAGS_$(object) := -DKVC_KERNEL_IOBUFS))

$(obj)/tests/kunit/core/%.o: $(src)/kmod/%.c FORCE
	$(call if_changed_rule,cc_o_c)
endif

ifdef KVCACHE_GCOV
GCOV_PROFILE := y
endif
