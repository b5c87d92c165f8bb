/* SPDX-License-Identifier: GPL-2.0-only */
/* Noticing that the host is short of memory, once for all the caches. */
#ifndef KVC_PRESSURE_H
#define KVC_PRESSURE_H

int kvc_pressure_init(void);
void kvc_pressure_exit(void);
unsigned long kvc_pressure_before_oom_kill(void);

#endif
