# SPDX-License-Identifier: GPL-2.0-only
GATEWAY_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard userspace/gateway/*.c))

$(B)/obj/userspace/gateway/options.o: BASE_CFLAGS += $(COMMANDS_CFLAGS)
$(B)/obj/userspace/gateway/options.o: Makefile

$(B)/bin/kvcache-gateway: LDLIBS += -levent_core $(COMMANDS_LIBS)
$(B)/bin/kvcache-gateway: $(GATEWAY_OBJS) $(B)/lib/libcommands.a $(B)/lib/libresp.a $(COMMANDS_ARCHIVES)
	$(LINK)

PROGRAMS += $(B)/bin/kvcache-gateway
