# SPDX-License-Identifier: GPL-2.0-only
GATEWAY_RUN := tests/vm/lock tests/gateway/run
GATEWAY_TESTS := $(sort $(basename $(notdir $(wildcard tests/gateway/test_*.py))))

FUZZ_SUITES += differential-long
differential-long.kernels := host
differential-long.run := 'SEED=$$RANDOM SEEDS=100 GUEST_TIMEOUT=1800 $(GATEWAY_RUN) test_differential' \
	'SEED=$$RANDOM SEEDS=20 GUEST_TIMEOUT=1800 $(GATEWAY_RUN) test_differential_collections'

# Runs only when named, as it needs Node.js 20, npm and micromamba.
libraries.kernels := host
libraries.setup := libraries
libraries.run := '$(GATEWAY_RUN) test_libraries test_node'
libraries.files := $(patsubst tests/gateway/%,$(B)/%,$(wildcard tests/gateway/node/*.mjs))

$(B)/node/package.json: tests/gateway/node/package.json
	@mkdir -p $(@D)
	cp $< $@
	$(NPM_INSTALL) --prefix $(@D)

$(B)/node/%.mjs: tests/gateway/node/%.mjs $(B)/node/package.json
	cp $< $@

SUITES += gateway
gateway.kernels := host
gateway.run := '$(GATEWAY_RUN) $(call not_run_by,libraries,$(GATEWAY_TESTS))'
