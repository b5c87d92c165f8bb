/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pacing of long jobs, such as freeing a million keys. A job calls kvc_pace()
 * between its steps. Once it has worked for 100 us, it rests briefly if another task
 * wants the CPU. So a client on that CPU waits for about that long, plus one step.
 */
#ifndef KVC_PACE_H
#define KVC_PACE_H

#include <linux/types.h>

struct kvc_pace {
	u64 slice_start_ns;
	u64 worked_ns;
};

void kvc_pace_start(struct kvc_pace *pace);
void kvc_pace(struct kvc_pace *pace);
u64 kvc_pace_worked_ns(const struct kvc_pace *pace);

#endif
