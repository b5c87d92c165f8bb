# SPDX-License-Identifier: GPL-2.0-only
KVCTL_SOURCES := $(wildcard userspace/kvctl/*.c userspace/kvctl/*/*.c userspace/kvctl/*/*/*.c)
KVCTL_OBJS := $(KVCTL_SOURCES:%.c=$(B)/obj/%.o)
EDIT_LIBS := -ledit
KVCTL_LIBS := $(EDIT_LIBS) -lhiredis -lz $(COMMANDS_LIBS)
KVCTL_VERSION := -DVERSION='"$(VERSION)"'

$(B)/obj/userspace/kvctl/main.o: override CPPFLAGS += $(KVCTL_VERSION)
$(B)/obj/userspace/kvctl/main.o: Makefile
LINT_CFLAGS += $(KVCTL_VERSION)

$(B)/bin/kvctl: $(KVCTL_OBJS) $(B)/lib/libcommands.a $(B)/lib/libresp.a $(COMMANDS_ARCHIVES)
	$(LINK) $(KVCTL_LIBS)

PROGRAMS += $(B)/bin/kvctl
