# SPDX-License-Identifier: GPL-2.0-only
COMMANDS_SOURCES := $(wildcard $(addprefix userspace/commands/,*.c */*.c */*/*.c) \
	userspace/collections/*.c) kmod/base/glob.c
COMMANDS_OBJS := $(COMMANDS_SOURCES:%.c=$(B)/obj/%.o)

COMMANDS_CFLAGS := -DKVCACHE_VERSION='"$(VERSION)"'
LUA_CFLAGS = $(patsubst -I%,-isystem %,$(shell pkgconf --cflags lua5.1))
LINT_CFLAGS += $(COMMANDS_CFLAGS) $(LUA_CFLAGS)

# What a program links to run commands, besides libcommands.a.
COMMANDS_ARCHIVES := $(B)/lib/libcjson.a $(B)/lib/libkvcache.a
COMMANDS_LIBS := -llua5.1-bitop -llua5.1 -lmd -lm -lrt -pthread

$(foreach d,obj obj-fuzz,$(B)/$d/userspace/commands/scripts/%.o): BASE_CFLAGS += $(LUA_CFLAGS)
%/kmod/base/glob.o: BASE_CFLAGS += -iquote kmod
%/commands/server/info.o: BASE_CFLAGS += $(COMMANDS_CFLAGS)
$(B)/obj/userspace/commands/server/info.o: Makefile

$(B)/lib/libcommands.a: $(COMMANDS_OBJS)
	@mkdir -p $(@D)
	$(RM) $@
	$(AR) rcsD $@ $^

# The system's cjson, made to allocate from the interpreter's heap: see scripts/lua/heap.h.
CJSON_ARCHIVE := $(shell $(CC) -print-file-name=liblua5.1-cjson.a)
$(B)/lib/libcjson.a: $(CJSON_ARCHIVE)
	@mkdir -p $(@D)
	$(OBJCOPY) $(foreach f,malloc realloc free,--redefine-sym $f=heap_$f) $< $@
