/* SPDX-License-Identifier: GPL-2.0-only */
/* kvctl replay: the hit ratio of a trace, in one cache or at several caps. */
#ifndef KVCTL_TOOLS_REPLAY_REPLAY_H
#define KVCTL_TOOLS_REPLAY_REPLAY_H

#include "kvctl/tools/tools.h"

extern const struct tool replay_tool;

#endif
