# SPDX-License-Identifier: GPL-2.0-only

from-clone.run := tests/install/from-clone
from-clone.kernels := host

packages.run := tests/install/packages
packages.kernels := host

.PHONY: test-install
test-install:
	@scripts/setup package
	@$(MAKE) test SUITE='from-clone packages'
