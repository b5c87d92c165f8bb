# SPDX-License-Identifier: GPL-2.0-only
COMMANDS_SOURCES := $(wildcard userspace/commands/*.c userspace/commands/*/*.c)
COMMANDS_OBJS := $(COMMANDS_SOURCES:%.c=$(B)/obj/%.o)

COMMANDS_CFLAGS := -DKVCACHE_VERSION='"$(VERSION)"'
LINT_CFLAGS += $(COMMANDS_CFLAGS)

%/commands/server/info.o: BASE_CFLAGS += $(COMMANDS_CFLAGS)
$(B)/obj/userspace/commands/server/info.o: Makefile

$(B)/lib/libcommands.a: $(COMMANDS_OBJS)
	@mkdir -p $(@D)
	$(RM) $@
	$(AR) rcsD $@ $^
