# SPDX-License-Identifier: GPL-2.0-only
GATEWAY_RUN := tests/vm/lock tests/gateway/run

SUITES += gateway
gateway.kernels := host
gateway.run := '$(GATEWAY_RUN) test_protocol test_transactions test_limits test_startup \
	test_differential test_clients test_proxy'

FUZZ_SUITES += differential-long
differential-long.kernels := host
differential-long.run := 'SEED=$$RANDOM SEEDS=100 GUEST_TIMEOUT=1800 $(GATEWAY_RUN) test_differential'

# Not a part of "make test", as it needs Node.js 20 and the npm registry.
gateway-node.kernels := host
gateway-node.run := '$(GATEWAY_RUN) test_node'
gateway-node.files := $(B)/node/clients.mjs

$(B)/node/clients.mjs: tests/gateway/node/clients.mjs tests/gateway/node/package.json
	@mkdir -p $(@D)
	cp $(word 2,$^) $(@D)
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund
	cp $< $@
