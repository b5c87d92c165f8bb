# SPDX-License-Identifier: GPL-2.0-only
RESP_SOURCES := $(wildcard userspace/resp/*.c)

$(B)/lib/libresp.a: $(RESP_SOURCES:%.c=$(B)/obj/%.o)
	@mkdir -p $(@D)
	$(RM) $@
	$(AR) rcsD $@ $^
