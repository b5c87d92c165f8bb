# SPDX-License-Identifier: GPL-2.0-only
# docs/contributing.md describes the targets and what a build.mk may declare.

VERSION := 1.0.0
BINDINGS := python php node

B := build
KDIR ?= /lib/modules/$(shell uname -r)/build
# A container has no headers for its kernel, and still wants the tools.
HAVE_HEADERS := $(or $(filter-out file,$(origin KDIR)),$(wildcard $(KDIR)/Makefile))
export KVCACHE_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kvcache
LINUX_SOURCE := $(KVCACHE_CACHE)/linux-source-6.12
export PATH := $(PATH):$(KVCACHE_CACHE)/programs/usr/bin:$(KVCACHE_CACHE)/programs/usr/sbin
KSELFTEST := $(LINUX_SOURCE)/tools/testing/selftests

CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
# CI and "make lint" set WERROR=1. For a user, a newer compiler's warning must not stop the build.
WARNINGS := -Wall -Wextra $(if $(filter 1,$(WERROR)),-Werror)
BASE_CFLAGS := -Iuserspace/libkvcache -Iuserspace -iquote . -D_GNU_SOURCE $(WARNINGS)
FUZZ_CC := clang
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
COMPILE = $(BASE_CFLAGS) $(CPPFLAGS) -MMD -MP -c -o $@ $<
LINK = mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(LDLIBS)
NPM_INSTALL = $(if $(shell command -v npm),,$(error npm is missing: install Node.js 20 and npm)) \
	npm install --ignore-scripts --no-audit --no-fund

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

define newline


endef

# With these two, a suite finds its tests, and a new test needs no line in a list.
#
# $(call scripts_in,FOLDER,HELPERS): every file of FOLDER, except build files, C
# sources, editors' backups and the names or patterns in HELPERS.
scripts_in = $(filter-out $(addprefix $1/,build.mk Kbuild %.c %.h %~ $2) \
	$(patsubst %/.,%,$(wildcard $1/*/.)),$(sort $(wildcard $1/*)))
# $(call not_run_by,SUITES,TESTS): the TESTS that no command of SUITES names.
not_run_by = $(filter-out $(subst ', ,$(foreach s,$1,$($s.run))),$2)

include $(wildcard userspace/*/build.mk tests/*/build.mk)
include $(wildcard scripts/*.mk)

.PHONY: all userspace musl setup clean FORCE
all: userspace $(if $(HAVE_HEADERS),module,skip-module)
userspace: $(PROGRAMS) $(LIBRARIES) $(MANPAGES)

# For Alpine. The tools are static, so a container needs no package to run them.
musl:
	+@scripts/build-musl $(LIBRARIES:$(B)/%=build/musl/%)
	+@scripts/build-musl $(PROGRAMS:$(B)/%=build/musl/%) LDFLAGS='$(LDFLAGS) -static'

setup:
	@scripts/setup lint test

setup-%: FORCE
	@scripts/setup $*

$(LINUX_SOURCE):
	@tests/vm/kernel source

clean:
	rm -rf $(B)

$(B)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(COMPILE)

$(B)/obj32/%.o: %.c
	@mkdir -p $(@D)
	$(CC) -m32 $(CFLAGS) $(COMPILE)

$(B)/obj-fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) $(COMPILE)

-include $(shell find $(wildcard $(B)/obj*) /dev/null -name '*.d')
