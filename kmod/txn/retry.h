/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Trying a transaction again after a conflict.
 *
 * A long transaction could lose to short writes for ever. So after a few conflicts it takes
 * the cache's turn, during which the commits of other writers wait. The turn is not a lock
 * but a time, 100 ms, because its holder may fault or be stopped: the others then go on. A
 * request that still loses after five seconds fails with EBUSY.
 */
#ifndef KVC_RETRY_H
#define KVC_RETRY_H

#include <linux/wait.h>

struct kvc_turn {
	unsigned long until;	/* in jiffies; 0 if nobody has the turn */
	u64 next_reader_ns;	/* no request that only reads gets one before this */
	wait_queue_head_t ended;
};

/* What a request remembers from one attempt to the next. Starts zeroed. */
struct kvc_retry {
	unsigned int conflicts;
	u64 first_conflict_ns;
	u64 next_turn_ns;	/* it gets no turn before this */
	unsigned long turn_until;
	u64 reader_turn_ns;	/* when its turn began, if it only reads */
};

int kvc_retry_count_conflict(struct kvc_retry *retry);
int kvc_retry_prepare(struct kvc_turn *turn, struct kvc_retry *retry, bool only_reads);
int kvc_turn_await(struct kvc_turn *turn, unsigned long until);
void kvc_turn_end(struct kvc_turn *turn, const struct kvc_retry *retry);

static inline int kvc_retry_await_turn(struct kvc_turn *turn, const struct kvc_retry *retry)
{
	unsigned long until = READ_ONCE(turn->until);

	return likely(!until) || until == retry->turn_until ? 0 : kvc_turn_await(turn, until);
}

static inline void kvc_retry_done(struct kvc_turn *turn, const struct kvc_retry *retry)
{
	if (unlikely(retry->turn_until))
		kvc_turn_end(turn, retry);
}

#endif
