# SPDX-License-Identifier: GPL-2.0-only

# Each script is a host suite of the same name.
PORT_SUITES := $(notdir $(call scripts_in,tests/ports,enter %.sh))
$(foreach s,$(PORT_SUITES),$(eval $s.run := tests/ports/$s)$(eval $s.kernels := host) \
	$(eval $s.setup := ports))

.PHONY: test-ports
test-ports:
	@$(MAKE) test SUITE='$(PORT_SUITES)'
