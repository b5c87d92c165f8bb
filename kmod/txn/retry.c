// SPDX-License-Identifier: GPL-2.0-only
#include <linux/jiffies.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>

#include "txn/retry.h"

#define CONFLICTS_BEFORE_TURN	4
#define TURN_NS			(100 * NSEC_PER_MSEC)
/*
 * Turns that may be in vain must not stop writers, so they get 1/10 of the time. That goes for
 * those of all clients that may only read, and for those of one request that outlasts its turns.
 */
#define TURN_SHARE		10
/* A request gives up when it has had this many conflicts, over at least this long. */
#define CONFLICTS_MAX		8
#define PATIENCE_NS		(5 * NSEC_PER_SEC)

/* Call after a conflict. Returns 0 if the request is to try again. */
int kvc_retry_count_conflict(struct kvc_retry *retry)
{
	u64 now_ns;

	cond_resched();
	now_ns = ktime_get_ns();
	if (fatal_signal_pending(current))
		return -EINTR;
	if (!retry->conflicts++)
		retry->first_conflict_ns = now_ns;
	if (retry->conflicts > CONFLICTS_MAX && now_ns - retry->first_conflict_ns > PATIENCE_NS)
		return -EBUSY;
	return 0;
}

/*
 * An attempt that shares its CPU with the writers that it loses to is slow, but is quick once they
 * wait. So one that has been losing for as long as a turn does not wait for more conflicts.
 */
static bool deserves_turn(const struct kvc_turn *turn, const struct kvc_retry *retry,
			  bool only_reads, u64 now_ns)
{
	if (now_ns < retry->next_turn_ns ||
	    (only_reads && now_ns < READ_ONCE(turn->next_reader_ns)))
		return false;
	return retry->conflicts >= CONFLICTS_BEFORE_TURN ||
	       now_ns - retry->first_conflict_ns > TURN_NS;
}

static void take_turn(struct kvc_turn *turn, struct kvc_retry *retry, bool only_reads, u64 now_ns)
{
	unsigned long old = READ_ONCE(turn->until);
	unsigned long until = (jiffies + nsecs_to_jiffies(TURN_NS)) | 1;

	if ((old && time_before(jiffies, old)) || cmpxchg(&turn->until, old, until) != old)
		return;
	retry->turn_until = until;
	retry->next_turn_ns = now_ns + TURN_SHARE * TURN_NS;
	if (only_reads) {
		retry->reader_turn_ns = now_ns;
		WRITE_ONCE(turn->next_reader_ns, retry->next_turn_ns);
	}
}

/* Call just before an attempt that follows a conflict. Fails only with EINTR. */
int kvc_retry_prepare(struct kvc_turn *turn, struct kvc_retry *retry, bool only_reads)
{
	u64 now_ns;

	if (!deserves_turn(turn, retry, only_reads, ktime_get_ns()))
		return 0;
	/* An attempt during another's turn would most likely lose again. */
	if (kvc_retry_await_turn(turn, retry))
		return -EINTR;
	now_ns = ktime_get_ns();
	if (deserves_turn(turn, retry, only_reads, now_ns))
		take_turn(turn, retry, only_reads, now_ns);
	return 0;
}

int kvc_turn_await(struct kvc_turn *turn, unsigned long until)
{
	long left = until - jiffies;

	if (left > 0 &&
	    wait_event_killable_timeout(turn->ended, READ_ONCE(turn->until) != until, left) < 0)
		return -EINTR;
	return 0;
}

void kvc_turn_end(struct kvc_turn *turn, const struct kvc_retry *retry)
{
	if (READ_ONCE(turn->until) != retry->turn_until)
		return;
	if (retry->reader_turn_ns) {
		u64 held_ns = min_t(u64, ktime_get_ns() - retry->reader_turn_ns, TURN_NS);

		WRITE_ONCE(turn->next_reader_ns, retry->reader_turn_ns + TURN_SHARE * held_ns);
	}
	if (cmpxchg(&turn->until, retry->turn_until, 0) == retry->turn_until)
		wake_up_all(&turn->ended);
}
