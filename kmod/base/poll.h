/* SPDX-License-Identifier: GPL-2.0-only */
/* Calling a function about once a second, without ever waking a CPU for it. */
#ifndef KVC_POLL_H
#define KVC_POLL_H

#include <linux/types.h>

/* @check may run on several CPUs at once. It returns whether polling should go on. */
int kvc_poll_init(bool (*check)(void));
void kvc_poll_exit(void);
void kvc_poll_start(void);

#endif
