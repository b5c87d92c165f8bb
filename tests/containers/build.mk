# SPDX-License-Identifier: GPL-2.0-only

# "make test-install" runs this suite.
containers.run := tests/containers/run
containers.kernels := host
containers.files := $(B)/tests/tsc_khz $(B)/php/kvcache.so
containers.setup := package
