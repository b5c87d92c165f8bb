# SPDX-License-Identifier: GPL-2.0-only
# A stamp in build/lint/ records each check that a file has passed.

ONLY ?= Kbuild kmod uapi userspace tests scripts packaging debian .ci
LINT_FILES = $(shell find $(wildcard $(ONLY:/=)) -name node_modules -prune -o -type f -print)
KERNEL_C = $(filter kmod/% uapi/% tests/kunit/% tests/harness/%,$(filter %.c %.h,$(LINT_FILES)))
USER_C = $(filter-out $(KERNEL_C),$(filter %.c %.h,$(LINT_FILES)))
with_first_line = $(shell awk 'FNR == 1 && /$1/ { print FILENAME }' $(LINT_FILES) /dev/null)
SHELL_FILES = $(sort $(filter %.sh %.bash,$(LINT_FILES)) $(call with_first_line,^\043!.*sh$$))
PYTHON_FILES = $(sort $(filter %.py,$(LINT_FILES)) $(call with_first_line,^\043!.*python))
# debian/*.php are lists for dh_php.
PHP_FILES = $(filter-out debian/%,$(filter %.php,$(LINT_FILES)))
JS_FILES = $(filter %.js %.mjs,$(LINT_FILES))
MAN_FILES = $(filter %.1 %.3 %.5 %.7 %.8,$(LINT_FILES))

CHECKPATCH := $(LINUX_SOURCE)/scripts/checkpatch.pl --no-tree --strict --terse --show-types --file

# Advice to use what only the kernel has. LONG_LINE_STRING: checkpatch lets a
# message stay whole, so that grep finds it, but knows only the kernel's printk().
KERNEL_ONLY := PREFER_KERNEL_TYPES PREFER_DEFINED_ATTRIBUTE_MACRO BIT_MACRO ARRAY_SIZE \
	STRCPY STRNCPY SSCANF_TO_KSTRTO NAKED_SSCANF VOLATILE PREFER_FALLTHROUGH CAMELCASE \
	LONG_LINE_STRING

# checkpatch's findings that do not apply, by file or folder.
exceptions = $(addprefix --ignore ,$(allow.$1) $(allow.$(dir $1)))

# Userspace has no BIT().
allow.uapi/ := BIT_MACRO
# The one place for version tests.
allow.kmod/base/compat.h := LINUX_VERSION_CODE CONSTANT_COMPARISON
# Tracepoints have a layout of their own.
allow.kmod/base/trace.h := PARENTHESIS_ALIGNMENT OPEN_ENDED_LINE
# A table that macros expand, each using some of its columns.
TABLE_MACROS := COMPLEX_MACRO MACRO_ARG_REUSE MACRO_ARG_UNUSED TRAILING_SEMICOLON
$(foreach file,base/config.h base/config.c ops/table.h main.c, \
	$(eval allow.kmod/$(file) := $(TABLE_MACROS)))
allow.kmod/dev/admin.c := MACRO_ARG_REUSE
allow.kmod/dev/sysfs.c := MACRO_ARG_UNUSED
allow.uapi/statistics.h := COMPLEX_MACRO MACRO_ARG_REUSE
allow.userspace/kvctl/tools/sample.c := MACRO_ARG_UNUSED
# Each row of the statistics becomes a member or a statement, and names a member.
allow.kmod/base/stats.h := MACRO_ARG_PRECEDENCE TRAILING_SEMICOLON
allow.kmod/base/stats.c := $(allow.kmod/base/stats.h) MACRO_ARG_REUSE \
	MULTISTATEMENT_MACRO_USE_DO_WHILE
# A loop macro names its variable more than once.
$(foreach header,keyspace/index keyspace/shard keyspace/keyspace txn/txn, \
	$(eval allow.kmod/$(header).h := MACRO_ARG_REUSE MACRO_ARG_PRECEDENCE))
# One argument gives both a place and its length.
allow.tests/kunit/lines_test.c := MACRO_ARG_REUSE
allow.tests/selftests/ := MACRO_ARG_REUSE
allow.tests/selftests/lib/ := MACRO_ARG_REUSE

.PHONY: lint lint-all lint-module lint-shell lint-python lint-php lint-js lint-man
lint:
	@scripts/setup lint
	@tests/vm/kernel source 6.12
	@$(MAKE) -s -k -j$(JOBS) --output-sync lint-all WERROR=1
	@echo 'lint: clean'

# These lists cost a search of the tree, which other targets are spared.
ifeq ($(MAKECMDGOALS),lint-all)
lint-all: $(if $(filter kmod/% tests/kunit/%,$(KERNEL_C)),lint-module) \
	$(if $(SHELL_FILES),lint-shell) $(if $(PYTHON_FILES),lint-python) \
	$(if $(PHP_FILES),lint-php) $(if $(JS_FILES),lint-js) $(if $(MAN_FILES),lint-man) \
	$(foreach b,$(BINDINGS),$(if $(filter userspace/$b/%,$(LINT_FILES)),lint-$b-binding)) \
	$(KERNEL_C:%=$(B)/lint/%.kernel-style) $(USER_C:%=$(B)/lint/%.style) \
	$(patsubst %,$(B)/lint/%.tidy,$(filter %.c,$(USER_C)))
endif

$(B)/lint/%.kernel-style: % scripts/lint.mk
	$(CHECKPATCH) $(call exceptions,$<) $<
	@mkdir -p $(@D) && touch $@

# A folder that uses another project's types lists them in a file of its own.
$(B)/lint/%.style: % scripts/lint.mk scripts/typedefs
	$(CHECKPATCH) --typedefsfile $(or $(wildcard $(dir $<)typedefs),scripts/typedefs) \
		$(addprefix --ignore ,$(KERNEL_ONLY)) $(call exceptions,$<) $<
	@mkdir -p $(@D) && touch $@

TIDY_CFLAGS = $(BASE_CFLAGS) -isystem $(KSELFTEST) $(LINT_CFLAGS)

$(B)/lint/%.tidy: % .clang-tidy
	@mkdir -p $(@D)
	$(CC) $(TIDY_CFLAGS) -MM -MP -MT $@ -MF $@.d $<
	clang-tidy --quiet $< -- $(TIDY_CFLAGS) -fno-caret-diagnostics
	@touch $@

-include $(shell find $(wildcard $(B)/lint) /dev/null -name '*.tidy.d')

# Objects only: a stock kernel has no KUnit to link against.
lint-module:
	scripts/check-layers
	+scripts/build-module $(B)/kmod/lint $(KVCACHE_CACHE)/6.12/build KVCACHE_KUNIT=1 \
		W=1 KCFLAGS=-Werror C=2 CF=-Wsparse-error kvcache.o kvcache_kunit.o

lint-shell:
	shellcheck --external-sources $(SHELL_FILES)

# One folder at a time, since two may use one name. Tests need no annotations.
lint-python:
	flake8 --max-line-length 100 $(PYTHON_FILES)
	$(foreach d,$(sort $(dir $(PYTHON_FILES))),$(call mypy,$d)$(newline))

mypy = mypy --no-error-summary --cache-dir $(B)/lint/mypy/$1 --ignore-missing-imports \
	--scripts-are-modules $(if $(filter tests/%,$1),,--strict) \
	$(foreach f,$(PYTHON_FILES),$(if $(filter $1,$(dir $f)),$f))

lint-php:
	phpcs -q --standard=PSR12 $(PHP_FILES)

# Debian's ESLint is too old to parse an await outside a function.
ESLINT := $(B)/eslint
ESLINT_PACKAGES := eslint@9.39.5 @eslint/js@9.39.5 globals@17.15.1

lint-js: $(ESLINT)/eslint.config.mjs
	$(ESLINT)/node_modules/.bin/eslint --config $< --max-warnings 0 $(JS_FILES)

$(ESLINT)/eslint.config.mjs: scripts/eslint.config.mjs scripts/lint.mk
	@echo 'Installing with npm into $(@D): $(ESLINT_PACKAGES)'
	$(NPM_INSTALL) --prefix $(@D) $(ESLINT_PACKAGES)
	cp $< $@

lint-man:
	mandoc -T lint -W warning $(MAN_FILES)
