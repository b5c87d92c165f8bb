# SPDX-License-Identifier: GPL-2.0-only

.PHONY: module skip-module
module:
	+@scripts/build-module $(B)/kmod/host $(KDIR)

skip-module:
	@echo "The module is left out: $(KDIR) does not exist." \
		"Install linux-headers-$$(uname -r), or set KDIR." >&2

MODULE_SOURCES := $(wildcard Kbuild kmod/* kmod/*/* uapi/* tests/kunit/*)
debug.kbuild := KVCACHE_KUNIT=1
arm64-64k.kbuild := KVCACHE_KUNIT=1
gcov.kbuild := KVCACHE_KUNIT=1 KVCACHE_GCOV=1

# The module for a test kernel. "gcov" is the debug kernel with a counting module.
# A new kernel's headers can be older than the objects, so Kbuild would keep those.
$(B)/kmod/%/kvcache.ko: $(MODULE_SOURCES) $(KVCACHE_CACHE)/%/image
	@[ ! -e $@ ] || [ ! $@ -ot $(KVCACHE_CACHE)/$*/image ] || rm -rf $(@D)
	+@scripts/build-module $(@D) $(KVCACHE_CACHE)/$*/build -s \
		CONFIG_DEBUG_INFO_BTF_MODULES= $($*.kbuild)
	@touch $@
