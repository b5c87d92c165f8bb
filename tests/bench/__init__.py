# SPDX-License-Identifier: GPL-2.0-only
"""The benchmark. docs/benchmarks.md gives its method."""
