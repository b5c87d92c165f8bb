# SPDX-License-Identifier: GPL-2.0-only

SUITES += kunit
kunit.run := tests/kunit/run
kunit.kernels := debug
kunit.options := --no-load --timeout 900
