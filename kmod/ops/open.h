/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A transaction that stays open from one call to the next.
 *
 * A request (request.h) knows all its operations, so it can start again by itself. Here only the
 * caller can. So an error in an operation loses the transaction: it drops what it holds, and
 * keeps only the error, until the caller ends it. The next call then begins another. The conflicts
 * are counted from one to the next, so that a caller that keeps losing gets a turn.
 *
 * The caller may be stopped between two calls. Nobody then waits for longer than its turn
 * (txn/retry.h) or its ticket (reclaim/gate.h) lasts, and a timer loses the transaction at its
 * time limit, which frees its memory.
 */
#ifndef KVC_OPEN_H
#define KVC_OPEN_H

#include "ops/request.h"
#include "ops/scan.h"

struct kvc_open_txn {
	struct kvcache *cache;
	u32 limit_ms;			/* how long it may stay open */
	bool only_reads;		/* its caller has no write access */
	struct delayed_work timer;

	/*
	 * Protects the rest. A call holds it throughout, even while its buffers fault, which delays
	 * only other calls on this transaction: the timer does not wait for it.
	 */
	struct mutex lock;
	bool running;			/* @txn has been started, and not yet finished */
	bool frees_now;			/* see struct kvc_step */
	bool validated;			/* at least once */
	int err;			/* why it was lost, or 0 */
	ktime_t until;			/* the end of its time */
	long counted_bytes;		/* see count_slots() */
	struct kvc_retry retry;
	struct kvc_permit permit;
	struct kvc_txn txn;
};

void kvc_open_init(struct kvc_open_txn *open, struct kvcache *cache, u32 limit_ms, bool only_reads);
void kvc_open_destroy(struct kvc_open_txn *open);

/* These need @lock. */
int kvc_open_run(struct kvc_open_txn *open, struct kvc_request *request, bool and_commit);
int kvc_open_scan(struct kvc_open_txn *open, struct kvc_scan *scan);
int kvc_open_delete(struct kvc_open_txn *open, const struct kvc_key *prefix, u64 *nr_deleted);
int kvc_open_commit(struct kvc_open_txn *open);
int kvc_open_validate(struct kvc_open_txn *open);
void kvc_open_lose(struct kvc_open_txn *open, int err);
void kvc_open_abort(struct kvc_open_txn *open);

#endif
