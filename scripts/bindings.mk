# SPDX-License-Identifier: GPL-2.0-only
# The bindings for other languages. Plain "make" leaves them out, and needs none of the languages.
#
# For each NAME in BINDINGS, userspace/NAME/build.mk has the targets NAME-binding, install-NAME and
# lint-NAME-binding. tests/NAME/build.mk has bench-client-NAME, and adds to BINDING_SUITES.

.PHONY: bindings install-bindings test-bindings $(foreach b,$(BINDINGS), \
	$b-binding install-$b lint-$b-binding bench-client-$b)

bindings: $(BINDINGS:%=%-binding)
install-bindings: $(BINDINGS:%=install-%)

test-bindings:
	@$(MAKE) test SUITE='$(BINDING_SUITES)'
