# SPDX-License-Identifier: GPL-2.0-only
# Tests of tests/vm, and not of the product, so they run only when named. CI names them.

harness.run := $(call scripts_in,tests/harness,lib.sh guest-clock)
harness.kernels := host
harness.files := $(B)/tests/tsc_khz $(foreach k,6.12 debug,$(B)/harness/$k/kvcache_faulty.ko)

KCSAN_SUITES += harness-kcsan
harness-kcsan.run := 'tests/harness/run kcsan'
harness-kcsan.kernels := host
harness-kcsan.files := $(B)/harness/kcsan/kvcache_faulty.ko

$(B)/harness/%/kvcache_faulty.ko: tests/harness/faulty.c tests/harness/Kbuild
	tests/vm/kernel $*
	mkdir -p $(@D)
	cp $^ $(@D)
	$(MAKE) -C $(KVCACHE_CACHE)/$*/build M=$(abspath $(@D)) CONFIG_DEBUG_INFO_BTF_MODULES= modules
