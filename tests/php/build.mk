# SPDX-License-Identifier: GPL-2.0-only

# $(call php_setup,EXTENSIONS,SETTINGS) fills the target's folder with all that PHP needs in a
# guest: kvcache.so, those of Debian's EXTENSIONS, and a php.ini that loads them.
define php_setup
	@mkdir -p $(@D)
	cp $(PHP_EXTENSION) $(patsubst %,$(call php_config,--extension-dir)/%.so,$1) $(@D)
	printf '%s\n' extension_dir=$(abspath $(@D)) $(addprefix extension=,kvcache $1) $2 >$@
endef

$(B)/tests/php/bench/php.ini: $(B)/php/kvcache.so tests/php/build.mk
	$(call php_setup,apcu igbinary redis,apc.enable_cli=1)

bench-client-php: setup-php
	@$(MAKE) -s $(B)/tests/php/bench/php.ini
