# SPDX-License-Identifier: MIT
# The extension, built without phpize, which would write into this folder. Only recipes use the
# variables that run php-config, so other targets need no PHP.

PHP_CONFIG ?= php-config
php_config = $(or $(shell $(PHP_CONFIG) $1),$(error $(PHP_CONFIG) is missing: install php-dev))
PHP_RELEASE = $(basename $(call php_config,--version))

# Debian's PHP looks for settings and classes in one place each, whatever PREFIX is.
PHP_EXTENSION_DIR ?= $(PREFIX)/lib/php/$(notdir $(call php_config,--extension-dir))
PHP_INI_DIR ?= /etc/php/$(PHP_RELEASE)/mods-available
PHP_CLASS_DIR ?= /usr/share/php

PHP_EXTENSION := $(B)/php/kvcache.so
PHP_ARCHIVE := $(B)/php/kvcache-php-$(VERSION).tar.gz
PHP_SOURCES := $(wildcard userspace/php/*.c)
PHP_CLASSES := $(wildcard userspace/php/KVCache/*.php)

# PHP's macros declare parameters that most functions have no use for.
PHP_CFLAGS = $(patsubst -I%,-isystem %,$(call php_config,--includes)) -Wno-unused-parameter \
	-DKVCACHE_BUNDLED -DZEND_ENABLE_STATIC_TSRMLS_CACHE=1

$(B)/obj-php/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fPIC -fvisibility=hidden -fno-strict-aliasing $(COMPILE) $(PHP_CFLAGS)

$(PHP_EXTENSION): $(patsubst %.c,$(B)/obj-php/%.o,$(PHP_SOURCES) $(wildcard userspace/libkvcache/*.c))
	$(LINK) -shared

.PHONY: php-archive
php-binding: $(PHP_EXTENSION)
php-archive: $(PHP_ARCHIVE)

# All that phpize needs, with libkvcache's files in place of the link to them.
$(PHP_ARCHIVE): $(PHP_SOURCES) $(PHP_CLASSES) LICENSES/MIT.txt \
		$(wildcard $(addprefix userspace/php/,extension.h kvcache.stub.php config.m4 \
			Makefile.frag libkvcache/*.[ch] libkvcache/linux/*.h))
	@mkdir -p $(@D)
	tar -czhf $@ --owner=0 --group=0 --transform 's|^LICENSES/MIT.txt|userspace/php/LICENSE|' \
		--transform 's|^userspace/php|kvcache-php-$(VERSION)|' $(sort $^)

$(B)/php/kvcache.ini: userspace/php/kvcache.ini.in FORCE
	@mkdir -p $(@D)
	@sed 's|@EXTENSION@|$(PHP_EXTENSION_DIR)/kvcache.so|' $< >$@

install-php: $(PHP_EXTENSION) $(B)/php/kvcache.ini
	$(call put,644,$(PHP_EXTENSION),$(PHP_EXTENSION_DIR))
	$(call put,644,$(B)/php/kvcache.ini,$(PHP_INI_DIR))
	$(call put,644,$(PHP_CLASSES) userspace/php/kvcache.stub.php,$(PHP_CLASS_DIR)/KVCache)
	@if $(ON_THIS_HOST) && [ -x /usr/sbin/phpenmod ]; then \
		/usr/sbin/phpenmod -v $(PHP_RELEASE) kvcache; fi

# Debian has no threaded PHP, so this is the only check of the code for one.
lint-php-binding:
	$(CC) -fsyntax-only -DZTS $(BASE_CFLAGS) $(PHP_CFLAGS) $(PHP_SOURCES)

$(B)/lint/userspace/php/%.tidy: LINT_CFLAGS += $(PHP_CFLAGS)
allow.userspace/php/api.c = $(TABLE_MACROS)
