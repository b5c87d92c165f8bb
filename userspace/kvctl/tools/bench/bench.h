/* SPDX-License-Identifier: GPL-2.0-only */
/* kvctl bench: throughput and latency on this machine. */
#ifndef KVCTL_TOOLS_BENCH_BENCH_H
#define KVCTL_TOOLS_BENCH_BENCH_H

#include "kvctl/tools/tools.h"

extern const struct tool bench_tool;

#endif
