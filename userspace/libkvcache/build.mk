# SPDX-License-Identifier: MIT
LIBKVCACHE_SONAME := libkvcache.so.1
LIBKVCACHE_MAP := userspace/libkvcache/libkvcache.map
LIBKVCACHE_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard userspace/libkvcache/*.c))

$(LIBKVCACHE_OBJS): override CFLAGS += -fPIC -fvisibility=hidden

$(B)/lib/libkvcache.a: $(LIBKVCACHE_OBJS)
	@mkdir -p $(@D)
	$(RM) $@
	$(AR) rcsD $@ $^

$(B)/lib/$(LIBKVCACHE_SONAME): $(LIBKVCACHE_OBJS) $(LIBKVCACHE_MAP)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(LIBKVCACHE_OBJS) \
		-Wl,-soname,$(@F),--version-script,$(LIBKVCACHE_MAP),-z,defs,-Bsymbolic-functions

$(B)/lib/libkvcache.so: $(B)/lib/$(LIBKVCACHE_SONAME)
	ln -sf $(<F) $@

LIBRARIES += $(addprefix $(B)/lib/,libkvcache.a $(LIBKVCACHE_SONAME) libkvcache.so)
