# SPDX-License-Identifier: GPL-2.0-only

# Each script is a host suite of the same name.
INSTALL_SUITES := $(notdir $(call scripts_in,tests/install,boot disk readme-example test.service))
$(foreach s,$(INSTALL_SUITES),$(eval $s.run := tests/install/$s)$(eval $s.kernels := host))
$(foreach s,dkms packages units,$(eval $s.files := $(B)/tests/tsc_khz))

.PHONY: test-install
test-install:
	@scripts/setup package
	@$(MAKE) test SUITE='$(INSTALL_SUITES) containers'
