# SPDX-License-Identifier: GPL-2.0-only
# docs/install.md describes these variables.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
LIBEXECDIR ?= $(PREFIX)/libexec
SYSTEMDIR ?= $(PREFIX)/lib

HOST_MODULE := $(B)/kmod/host/kvcache.ko
ON_THIS_HOST = [ -z '$(DESTDIR)' ] && [ "$$(id -u)" = 0 ]

# Units and the pkg-config file name the places that things are installed in.
$(B)/install/%: % FORCE
	@mkdir -p $(@D)
	@sed -e 's|/usr/bin/kv|$(BINDIR)/kv|g; s|@VERSION@|$(VERSION)|; s|@PREFIX@|$(PREFIX)|' \
		-e 's|/usr/libexec/|$(LIBEXECDIR)/|' \
		-e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' $< >$@

UNITS := $(wildcard packaging/*.service $(addprefix userspace/*/*.,service socket timer))
UNIT_DIR = $(SYSTEMDIR)/systemd/system
UNIT_SCRIPT := $(B)/install/packaging/across-reboot
PKG_CONFIG_FILE := $(B)/install/userspace/libkvcache/kvcache.pc.in

# Every install target goes through scripts/installed, which keeps the list for "uninstall".
INSTALL_RECORD = $(DATADIR)/kvcache/installed
INSTALLED = scripts/installed '$(DESTDIR)' '$(INSTALL_RECORD)'

# $(call put,MODE,FILES,DIRECTORY[,NAME])
put = $(foreach f,$2,$(INSTALLED) file $1 $f '$3/$(or $4,$(notdir $f))'$(newline))

.PHONY: install install-userspace install-module uninstall
install: install-userspace $(if $(HAVE_HEADERS)$(wildcard $(HOST_MODULE)),install-module,skip-module)

install-userspace: userspace $(PKG_CONFIG_FILE) $(UNIT_SCRIPT) $(UNITS:%=$(B)/install/%)
	$(call put,755,$(B)/bin/kvctl $(B)/bin/kvcache-gateway,$(BINDIR))
	$(call put,644,$(B)/lib/libkvcache.a $(B)/lib/$(LIBKVCACHE_SONAME),$(LIBDIR))
	$(INSTALLED) link $(LIBKVCACHE_SONAME) '$(LIBDIR)/libkvcache.so'
	$(call put,644,$(PKG_CONFIG_FILE),$(LIBDIR)/pkgconfig,kvcache.pc)
	$(call put,644,userspace/libkvcache/kvcache.h,$(INCLUDEDIR))
	$(call put,644,uapi/kvcache.h,$(INCLUDEDIR)/linux)
	$(foreach n,1 3 8,$(call put,644,$(wildcard userspace/*/*.$n),$(DATADIR)/man/man$n))
	$(call put,644,userspace/kvctl/kvctl.bash,$(DATADIR)/bash-completion/completions,kvctl)
	$(call put,644,$(UNITS:%=$(B)/install/%),$(UNIT_DIR))
	$(INSTALLED) link ../kvcache-load.service '$(UNIT_DIR)/sysinit.target.wants/kvcache-load.service'
	$(call put,755,$(UNIT_SCRIPT),$(LIBEXECDIR)/kvcache)
	$(call put,644,packaging/60-kvcache.rules,$(SYSTEMDIR)/udev/rules.d)
	$(call put,644,packaging/sysusers.conf,$(PREFIX)/lib/sysusers.d,kvcache.conf)
	$(call put,644,packaging/modprobe.conf userspace/gateway/nutcracker.yml,$(DATADIR)/doc/kvcache/examples)
	@if $(ON_THIS_HOST); then ldconfig && packaging/add-group '$(PREFIX)/lib/sysusers.d/kvcache.conf'; fi

# After "make KDIR=...", a plain "make install" installs what was built, for the
# kernel that it was built for.
install-module: $(if $(and $(filter file,$(origin KDIR)),$(wildcard $(HOST_MODULE))),,module)
	release=$$(PATH=$$PATH:/usr/sbin modinfo -F vermagic $(HOST_MODULE) | cut -d ' ' -f 1) && \
	[ -n "$$release" ] && \
	$(INSTALLED) file 644 $(HOST_MODULE) /lib/modules/$$release/updates/kvcache.ko && \
	if $(ON_THIS_HOST); then depmod $$release; fi

# $(call recorded,PATTERN): the part in brackets of each installed path that matches.
recorded = $(shell sed -n 's|^$1$$|\1|p' '$(DESTDIR)$(INSTALL_RECORD)')

# make expands the whole recipe before it runs any of it, so the last line still has the list.
uninstall:
	$(if $(shell test -e '$(DESTDIR)$(INSTALL_RECORD)' || echo missing),$(error \
		$(DESTDIR)$(INSTALL_RECORD) does not exist: give the PREFIX that you installed with))
	@if $(ON_THIS_HOST) && [ -x /usr/sbin/phpdismod ]; then \
		for release in $(call recorded,/etc/php/\(.*\)/mods-available/kvcache.ini); do \
			/usr/sbin/phpdismod -v $$release kvcache; done; fi
	$(INSTALLED) remove
	@if $(ON_THIS_HOST); then ldconfig; \
		for release in $(call recorded,/lib/modules/\(.*\)/updates/kvcache.ko); do \
			[ ! -d /lib/modules/$$release/kernel ] || depmod $$release; done; fi
