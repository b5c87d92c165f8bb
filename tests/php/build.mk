# SPDX-License-Identifier: GPL-2.0-only

# $(call php_setup,EXTENSIONS,SETTINGS) fills the target's folder with all that PHP needs in a
# guest: kvcache.so, those of Debian's EXTENSIONS, and a php.ini that loads them.
define php_setup
	@mkdir -p $(@D)
	cp $(PHP_EXTENSION) $(patsubst %,$(call php_config,--extension-dir)/%.so,$1) $(@D)
	printf '%s\n' extension_dir=$(abspath $(@D)) $(addprefix extension=,kvcache $1) $2 >$@
endef

$(B)/tests/php/bench/php.ini: $(PHP_EXTENSION) tests/php/build.mk
	$(call php_setup,apcu igbinary redis,apc.enable_cli=1)

bench-client-php: setup-php
	@$(MAKE) -s $(B)/tests/php/bench/php.ini

$(B)/tests/php/guest/php.ini: $(PHP_EXTENSION) tests/php/build.mk
	$(call php_setup,apcu dom ffi mbstring posix tokenizer xml xmlwriter, \
		apc.enable_cli=1 memory_limit=512M include_path=.:$(abspath userspace/php):/usr/share/php)

# PHPUnit runs every *Test.php of this folder. For some of them, add PHPUNIT='--filter Session'.
BINDING_SUITES += php php-install
php.setup := php
php.run := 'php /usr/bin/phpunit --configuration tests/php/phpunit.xml $(PHPUNIT)'
php.files := $(B)/tests/php/guest tests/php userspace/php/KVCache \
	docs/php.md /usr/bin/phpunit /usr/share/php /usr/share/zoneinfo/UTC
php.options := --program php --program php-fpm8.2 --env PHPRC=$(abspath $(B))/tests/php/guest \
	--timeout 600

$(B)/tests/php/guest: $(B)/tests/php/guest/php.ini ;

php-install.setup := php
php-install.kernels := host
php-install.run = 'tests/php/install $(VERSION) $(php-install.files)'
php-install.files := $(PHP_EXTENSION) $(PHP_ARCHIVE)
