/* SPDX-License-Identifier: GPL-2.0-only */
/* The clocks and random numbers that one operation uses, and the arithmetic of deadlines. */
#ifndef KVC_CLOCK_H
#define KVC_CLOCK_H

#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/sched/clock.h>
#include <linux/timekeeping.h>

/*
 * A deadline is the time from which a key counts as expired, in milliseconds of
 * CLOCK_BOOTTIME. That clock runs during a suspend, and nobody can set it.
 */
#define KVC_NEVER U64_MAX

/*
 * The present, as one operation sees it. The operation starts with all fields zero.
 * Each clock is read when it is first needed, and then stands still, so that no key
 * expires halfway through the operation. A test can fill in times of its own.
 */
struct kvc_now {
	u64 boot_ms;
	u64 local_ns;
	u64 random_state;
};

static __always_inline u64 kvc_now_ms(struct kvc_now *now)
{
	if (!now->boot_ms)
		now->boot_ms = ktime_get_boottime_ns() / NSEC_PER_MSEC;
	return now->boot_ms;
}

/* Cheap to read, but CPUs may disagree a little. Use it to rank keys, never for deadlines. */
static __always_inline u64 kvc_now_local_ns(struct kvc_now *now)
{
	if (!now->local_ns)
		now->local_ns = local_clock();
	return now->local_ns;
}

static __always_inline bool kvc_is_due(u64 deadline_ms, struct kvc_now *now)
{
	return deadline_ms != KVC_NEVER && deadline_ms <= kvc_now_ms(now);
}

u64 kvc_random_seed(void);

/*
 * A xorshift generator, for sampling keys. A client that could predict it would gain
 * nothing, because the secret hash decides which key lies in which bucket.
 */
static __always_inline u64 kvc_now_random(struct kvc_now *now)
{
	u64 x = now->random_state ?: kvc_random_seed();

	x ^= x << 13;
	x ^= x >> 7;
	x ^= x << 17;
	now->random_state = x;
	return x;
}

static inline u32 kvc_now_random_below(struct kvc_now *now, u32 bound)
{
	return reciprocal_scale(kvc_now_random(now), bound);
}

int kvc_deadline_after(s64 ttl_ms, struct kvc_now *now, u64 *deadline_ms);
u64 kvc_deadline_from_unix(s64 unix_ms);
s64 kvc_deadline_to_unix(u64 deadline_ms);

#endif
