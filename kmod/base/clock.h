/* SPDX-License-Identifier: GPL-2.0-only */
/* Time and chance, as one operation sees them. */
#ifndef KVC_CLOCK_H
#define KVC_CLOCK_H

#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/sched/clock.h>
#include <linux/timekeeping.h>

/* A deadline is in milliseconds of CLOCK_BOOTTIME. A key is dead from then on. */
#define KVC_NEVER U64_MAX

/*
 * Starts zeroed. Each field is read from the system when first needed and then
 * stands still, so an operation pays only for what it uses, and a test can
 * fill in its own.
 */
struct kvc_now {
	u64 boot_ms;
	u64 local_ns;
	u64 dice;
};

static inline u64 kvc_now_ms(struct kvc_now *now)
{
	if (!now->boot_ms)
		now->boot_ms = ktime_get_boottime_ns() / NSEC_PER_MSEC;
	return now->boot_ms;
}

/* Cheap and fine, but CPUs may disagree a little: good for recency only. */
static inline u64 kvc_now_local_ns(struct kvc_now *now)
{
	if (!now->local_ns)
		now->local_ns = local_clock();
	return now->local_ns;
}

static inline bool kvc_is_due(u64 deadline_ms, struct kvc_now *now)
{
	return deadline_ms != KVC_NEVER && deadline_ms <= kvc_now_ms(now);
}

u64 kvc_dice_seed(void);

/* Fast and predictable. The keyed hash is what keeps sampling out of a client's hands. */
static inline u64 kvc_now_random(struct kvc_now *now)
{
	u64 x = now->dice ?: kvc_dice_seed();

	x ^= x << 13;
	x ^= x >> 7;
	x ^= x << 17;
	now->dice = x;
	return x;
}

static inline u32 kvc_now_below(struct kvc_now *now, u32 bound)
{
	return reciprocal_scale(kvc_now_random(now), bound);
}

int kvc_deadline_after(s64 ttl_ms, struct kvc_now *now, u64 *deadline_ms);
u64 kvc_deadline_from_unix(s64 unix_ms);
s64 kvc_deadline_to_unix(u64 deadline_ms);

/* Cuts long work into slices, so that a client on the same CPU waits for one at most. */
struct kvc_pace {
	u64 slice_start_ns;
	u64 worked_ns;
};

void kvc_pace_start(struct kvc_pace *pace);
void kvc_pace(struct kvc_pace *pace);
u64 kvc_pace_worked_ns(const struct kvc_pace *pace);

#endif
