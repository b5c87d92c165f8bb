// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>

#include "ops/get.h"
#include "ops/lease.h"

/*
 * A waiter is not woken when the holder's thread exits alone, and its timeout stands still
 * during a suspend. So it checks the lease this often.
 */
#define NAP_MAX_MS MSEC_PER_SEC

static bool has_lapsed(const struct kvc_lease *lease, const void *now_ms)
{
	return lease->deadline_ms <= *(const u64 *)now_ms || kvc_lease_holder_ended(lease);
}

/*
 * Tries to make @own the key's lease, and returns 0 with the token in @request. Fails with
 * EAGAIN if the key has a value by now. It also fails with EAGAIN if another caller holds the
 * lease, and then gives a reference to that in *@other.
 */
static int try_take(struct kvc_shard *shard, struct kvc_lease *own,
		    struct kvc_lease_request *request, struct kvc_lease **other)
{
	struct kvc_now now = {};
	u64 now_ms = kvc_now_ms(&now);
	struct kvc_lease *lease;

	if (kvc_shard_find(shard, &own->key, &now))
		return -EAGAIN;
	lease = kvc_leases_find(&shard->leases, &own->key);
	if (lease && lease->holder.descriptor == own->holder.descriptor &&
	    lease->thread == own->thread) {
		request->token = lease->token;
		return 0;
	}
	if (lease && !has_lapsed(lease, &now_ms)) {
		if (lease->thread == own->thread)
			return -EDEADLK;
		kref_get(&lease->refs);
		*other = lease;
		return -EAGAIN;
	}
	kvc_leases_end(&shard->leases, lease);
	own->token = kvc_shard_new_version(shard);
	own->deadline_ms = now_ms + request->lease_ms;
	request->token = own->token;
	return kvc_leases_add(&shard->leases, own);
}

/* Sleeps until it is worth trying again, and then returns -EAGAIN. */
static int await(struct kvc_lease *lease, u64 give_up_ms)
{
	for (;;) {
		struct kvc_now now = {};
		u64 now_ms = kvc_now_ms(&now);
		u64 until_ms = min3(lease->deadline_ms, give_up_ms, now_ms + NAP_MAX_MS);
		unsigned long nap;
		long ret;

		if (has_lapsed(lease, &now_ms))
			return -EAGAIN;
		if (give_up_ms <= now_ms)
			return -ETIMEDOUT;
		nap = msecs_to_jiffies(until_ms - now_ms);
		ret = wait_for_completion_interruptible_timeout(&lease->ended, nap);
		if (ret)
			return ret < 0 ? -EINTR : -EAGAIN;
	}
}

static int take_or_wait(struct kvcache *cache, struct kvc_lease *own,
			struct kvc_lease_request *request, u64 give_up_ms)
{
	struct kvc_shard *shard = kvc_keyspace_shard(&cache->keyspace, own->key.hash);
	struct kvc_lease *other = NULL;
	int err;

	/* A lease that has lapsed stays until somebody wants its key, or its place. */
	if (atomic_read(&cache->keyspace.nr_leases) == KVCACHE_LEASES_MAX) {
		struct kvc_now now = {};

		kvc_now_ms(&now);
		kvc_keyspace_end_leases(&cache->keyspace, has_lapsed, &now.boot_ms);
	}
	kvc_shard_lock(shard);
	err = try_take(shard, own, request, &other);
	kvc_shard_unlock(shard);
	if (other) {
		err = await(other, give_up_ms);
		kvc_lease_put(other);
	}
	return err;
}

static int on_miss(struct kvcache *cache, struct kvc_lease_request *request, u64 give_up_ms)
{
	struct kvc_key_copy copy;
	struct kvc_lease *own;
	int err = kvc_key_copy_init(&copy, cache, request->key);

	if (err)
		return err;
	own = kvc_lease_create(&copy.key, request->holder);
	kvc_key_copy_free(&copy);
	if (!own)
		return -ENOMEM;
	err = take_or_wait(cache, own, request, give_up_ms);
	kvc_lease_put(own);
	return err;
}

/* Returns as kvc_get() does for a hit, or 0 with a token in @request, or an error. */
long kvc_lease_get_or_take(struct kvcache *cache, struct kvc_lease_request *request)
{
	struct kvc_now now = {};
	long ret;

	request->token = 0;
	do {
		ret = kvc_get(cache, request->key, request->buf);
		if (ret == -ENOENT)
			ret = on_miss(cache, request, kvc_now_ms(&now) + request->wait_ms);
		if (ret == -EAGAIN && signal_pending(current))
			ret = -EINTR;
		cond_resched();
	} while (ret == -EAGAIN);
	return ret;
}

/* Fails with ESTALE if the lease has ended already. */
int kvc_lease_give_up(struct kvcache *cache, struct kvc_iobuf key, u64 token)
{
	struct kvc_key_copy copy;
	struct kvc_shard *shard;
	int err = kvc_key_copy_init(&copy, cache, key);

	if (err)
		return err;
	shard = kvc_keyspace_shard(&cache->keyspace, copy.key.hash);
	kvc_shard_lock(shard);
	if (kvc_leases_is_held(&shard->leases, &copy.key, token))
		kvc_leases_cancel(&shard->leases, &copy.key);
	else
		err = -ESTALE;
	kvc_shard_unlock(shard);
	kvc_key_copy_free(&copy);
	return err;
}

static bool is_held_by(const struct kvc_lease *lease, const void *arg)
{
	const struct kvc_holder *holder = arg;

	return lease->holder.descriptor == holder->descriptor &&
	       (!holder->process || lease->holder.process == holder->process);
}

/* Ends the leases that one process took through a descriptor. A NULL process means any. */
void kvc_lease_abandon_all(struct kvcache *cache, struct kvc_holder holder)
{
	kvc_keyspace_end_leases(&cache->keyspace, is_held_by, &holder);
}
