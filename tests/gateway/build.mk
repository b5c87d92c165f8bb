# SPDX-License-Identifier: GPL-2.0-only
GATEWAY_RUN := tests/vm/lock tests/gateway/run
GATEWAY_TESTS := $(sort $(basename $(notdir $(wildcard tests/gateway/test_*.py))))

FUZZ_SUITES += differential-long
differential-long.kernels := host
differential-long.run := 'SEED=$$RANDOM SEEDS=100 GUEST_TIMEOUT=1800 $(GATEWAY_RUN) test_differential'

# Runs only when named, as it needs Node.js 20 and the npm registry.
gateway-node.kernels := host
gateway-node.run := '$(GATEWAY_RUN) test_node'
gateway-node.files := $(B)/node/clients.mjs

$(B)/node/clients.mjs: tests/gateway/node/clients.mjs tests/gateway/node/package.json
	@mkdir -p $(@D)
	cp $(word 2,$^) $(@D)
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund
	cp $< $@

SUITES += gateway
gateway.kernels := host
gateway.run := '$(GATEWAY_RUN) $(call not_run_by,gateway-node,$(GATEWAY_TESTS))'
