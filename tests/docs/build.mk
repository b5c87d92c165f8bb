# SPDX-License-Identifier: GPL-2.0-only
SUITES += docs
docs.run := 'tests/docs/examples.py $(wildcard README.md docs/*.md)'
docs.kernels := host
