# SPDX-License-Identifier: GPL-2.0-only

$(B)/abi/describe.c: tests/abi/describe.awk uapi/kvcache.h
	@mkdir -p $(@D)
	awk -f $^ >$@

$(B)/abi/describe: $(B)/abi/describe.c
	$(CC) $(BASE_CFLAGS) -o $@ $<

$(B)/abi/describe32: $(B)/abi/describe.c
	$(CC) $(BASE_CFLAGS) -m32 -static -o $@ $<

$(B)/abi/library: $(B)/lib/libkvcache.so
	@mkdir -p $(@D)
	objdump -p $< | awk '$$1 == "SONAME" { print $$2 }' >$@
	LC_ALL=C nm --dynamic --defined-only --just-symbols $< >>$@

SUITES += abi
abi.run := $(call scripts_in,tests/abi,%.awk)
abi.options := --program bash
abi.files := tests/abi $(addprefix $(B)/abi/,describe describe32 library)
