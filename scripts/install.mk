# SPDX-License-Identifier: GPL-2.0-only
# docs/install.md describes these variables.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
SYSTEMDIR ?= $(PREFIX)/lib

HOST_MODULE := $(B)/kmod/host/kvcache.ko
ON_THIS_HOST = [ -z '$(DESTDIR)' ] && [ "$$(id -u)" = 0 ]

# Units and the pkg-config file name the places that things are installed in.
$(B)/install/%: % FORCE
	@mkdir -p $(@D)
	@sed -e 's|/usr/bin/kv|$(BINDIR)/kv|g; s|@VERSION@|$(VERSION)|; s|@PREFIX@|$(PREFIX)|' \
		-e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' $< >$@

UNITS := $(wildcard userspace/*/*.service userspace/*/*.socket userspace/*/*.timer)
PKG_CONFIG_FILE := $(B)/install/userspace/libkvcache/kvcache.pc.in

# $(call put,MODE,FILES,DIRECTORY[,NAME])
put = $(foreach f,$2,install -Dm$1 $f '$(DESTDIR)$3/$(or $4,$(notdir $f))'$(newline))

.PHONY: install install-userspace install-module
install: install-userspace $(if $(HAVE_HEADERS)$(wildcard $(HOST_MODULE)),install-module,skip-module)

install-userspace: userspace $(PKG_CONFIG_FILE) $(UNITS:%=$(B)/install/%)
	$(call put,755,$(B)/bin/kvctl $(B)/bin/kvcache-gateway,$(BINDIR))
	$(call put,644,$(B)/lib/libkvcache.a $(B)/lib/$(LIBKVCACHE_SONAME),$(LIBDIR))
	ln -sf $(LIBKVCACHE_SONAME) '$(DESTDIR)$(LIBDIR)/libkvcache.so'
	$(call put,644,$(PKG_CONFIG_FILE),$(LIBDIR)/pkgconfig,kvcache.pc)
	$(call put,644,userspace/libkvcache/kvcache.h,$(INCLUDEDIR))
	$(call put,644,uapi/kvcache.h,$(INCLUDEDIR)/linux)
	$(foreach n,1 3 8,$(call put,644,$(wildcard userspace/*/*.$n),$(DATADIR)/man/man$n))
	$(call put,644,userspace/kvctl/kvctl.bash,$(DATADIR)/bash-completion/completions,kvctl)
	$(call put,644,$(UNITS:%=$(B)/install/%),$(SYSTEMDIR)/systemd/system)
	$(call put,644,packaging/60-kvcache.rules,$(SYSTEMDIR)/udev/rules.d)
	$(call put,644,packaging/sysusers.conf,$(PREFIX)/lib/sysusers.d,kvcache.conf)
	$(call put,644,packaging/modprobe.conf userspace/gateway/nutcracker.yml,$(DATADIR)/doc/kvcache/examples)
	@if $(ON_THIS_HOST); then ldconfig; fi

# After "make KDIR=...", a plain "make install" installs what was built, for the
# kernel that it was built for.
install-module: $(if $(and $(filter file,$(origin KDIR)),$(wildcard $(HOST_MODULE))),,module)
	release=$$(PATH=$$PATH:/usr/sbin modinfo -F vermagic $(HOST_MODULE) | cut -d ' ' -f 1) && \
	[ -n "$$release" ] && \
	install -Dm644 $(HOST_MODULE) '$(DESTDIR)'/lib/modules/$$release/updates/kvcache.ko && \
	if $(ON_THIS_HOST); then depmod $$release; fi
