# SPDX-License-Identifier: GPL-2.0-only

# All that the guest needs: the tests, the frameworks, and the package as "npm install" leaves it.
NODE_TESTS := $(B)/tests/node
NODE_INSTALLED := $(NODE_TESTS)/node_modules/kvcache
KEYV_TEST_SUITE := @keyv/test-suite@2.1.2

$(NODE_TESTS): $(addprefix $(B)/,$(wildcard tests/node/*.mjs)) $(NODE_INSTALLED)

$(NODE_TESTS)/%.mjs: tests/node/%.mjs
	install -Dm644 $< $@

# Keyv's tests come without their dependencies, which include Vitest and SQLite. package.json
# lists the few that they import.
$(NODE_TESTS)/package.json: tests/node/package.json tests/node/build.mk
	install -Dm644 $< $@
	$(NPM_INSTALL) --loglevel=error --prefix $(@D)
	mkdir -p $(@D)/node_modules/@keyv/test-suite
	cd $(@D)/node_modules/@keyv/test-suite && npm pack --silent $(KEYV_TEST_SUITE) >/dev/null && \
		tar -xzf *.tgz --strip-components=1 && rm *.tgz

$(NODE_INSTALLED): tests/node/pack-and-install $(NODE_TESTS)/package.json $(NODE_C_SOURCES) \
		$(NODE_FILES:%=userspace/node/%) $(wildcard userspace/node/scripts/*)
	$< $@

BINDING_SUITES += node node-package
node.run := $(foreach test,$(sort $(notdir $(wildcard tests/node/*.test.mjs))), \
	'node --expose-gc --test-reporter=tap $(NODE_TESTS)/$(test)')
node.files := $(NODE_TESTS) docs/node.md
node.options := --program node --timeout 600
node.setup := node

node-package.run := 'tests/node/package $(NODE_INSTALLED) $(VERSION)'
node-package.kernels := host
node-package.setup := node

# The benchmark's client, beside the two packages that it compares.
NODE_BENCH := $(B)/tests/bench-node

bench-client-node: setup-node node-binding $(NODE_BENCH)/node_modules/ioredis/package.json
	cp -R $(NODE_PACKAGE) $(NODE_BENCH)/node_modules
	cp tests/bench/clients/node.mjs $(NODE_BENCH)

$(NODE_BENCH)/node_modules/ioredis/package.json:
	$(NPM_INSTALL) --prefix $(NODE_BENCH) ioredis@6.2.0
