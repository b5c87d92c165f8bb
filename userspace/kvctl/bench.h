/* SPDX-License-Identifier: GPL-2.0-only */
/* kvctl bench: throughput and latency on this machine. */
#ifndef KVCTL_BENCH_H
#define KVCTL_BENCH_H

#include "tools.h"

extern const struct tool bench_tool;

#endif
