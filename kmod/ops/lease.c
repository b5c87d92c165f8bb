// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>

#include "ops/lease.h"
#include "ops/get.h"

/* Neither the end of one thread nor a suspend wakes a waiter, so it looks again this often. */
#define NAP_MAX_MS MSEC_PER_SEC

static bool is_forfeit(const struct kvc_lease *lease, const void *now_ms)
{
	return lease->deadline_ms <= *(const u64 *)now_ms || kvc_lease_holder_ended(lease);
}

/*
 * Returns 0 with a token. Fails with EAGAIN if the key has a value after all, or
 * with a reference in *@other to the lease that stands in the way.
 */
static int claim(struct kvc_shard *shard, struct kvc_lease *own, struct kvcache_lease *request,
		 struct kvc_lease **other)
{
	struct kvc_now now = {};
	u64 now_ms = kvc_now_ms(&now);
	struct kvc_lease *lease;

	if (kvc_shard_find(shard, &own->key, &now))
		return -EAGAIN;
	lease = kvc_leases_find(&shard->leases, &own->key);
	if (lease && lease->file == own->file && lease->thread == own->thread) {
		request->token = lease->token;
		return 0;
	}
	if (lease && !is_forfeit(lease, &now_ms)) {
		if (lease->thread == own->thread)
			return -EDEADLK;
		kref_get(&lease->refs);
		*other = lease;
		return -EAGAIN;
	}
	kvc_leases_end(&shard->leases, lease);
	own->token = kvc_shard_new_version(shard);
	own->deadline_ms = now_ms + (request->lease_ms ?: KVCACHE_LEASE_DEFAULT_MS);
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

		if (is_forfeit(lease, &now_ms))
			return -EAGAIN;
		if (give_up_ms <= now_ms)
			return -ETIMEDOUT;
		nap = msecs_to_jiffies(until_ms - now_ms);
		ret = wait_for_completion_interruptible_timeout(&lease->ended, nap);
		if (ret)
			return ret < 0 ? -EINTR : -EAGAIN;
	}
}

static int claim_or_wait(struct kvcache *cache, struct kvc_lease *own,
			 struct kvcache_lease *request, u64 give_up_ms)
{
	struct kvc_shard *shard = kvc_keyspace_shard(&cache->keyspace, own->key.hash);
	struct kvc_lease *other = NULL;
	int err;

	if (atomic_read(&cache->keyspace.commons.nr_leases) == KVCACHE_LEASES_MAX) {
		struct kvc_now now = {};

		kvc_now_ms(&now);
		kvc_keyspace_end_leases(&cache->keyspace, is_forfeit, &now.boot_ms);
	}
	kvc_shard_lock(shard);
	err = claim(shard, own, request, &other);
	kvc_shard_unlock(shard);
	if (other) {
		err = await(other, give_up_ms);
		kvc_lease_put(other);
	}
	return err;
}

static int on_miss(struct kvcache *cache, const struct file *file, struct kvcache_lease *request,
		   u64 give_up_ms)
{
	struct kvc_userkey copy;
	struct kvc_lease *own;
	int err = kvc_userkey_import(&copy, cache, request->key, request->key_len);

	if (err)
		return err;
	own = kvc_lease_create(&copy.key, file);
	kvc_userkey_release(&copy);
	if (!own)
		return -ENOMEM;
	err = claim_or_wait(cache, own, request, give_up_ms);
	kvc_lease_put(own);
	return err;
}

/* Returns as KVCACHE_IOC_LEASE does, with the token in @request. */
long kvc_fill_get(struct kvcache *cache, const struct file *file, struct kvcache_lease *request)
{
	struct kvc_now now = {};
	long ret;

	request->token = 0;
	do {
		ret = kvc_get(cache, request->key, request->key_len, u64_to_user_ptr(request->buf),
			      request->buf_len);
		if (ret == -ENOENT)
			ret = on_miss(cache, file, request, kvc_now_ms(&now) + request->wait_ms);
		if (ret == -EAGAIN && signal_pending(current))
			ret = -EINTR;
		cond_resched();
	} while (ret == -EAGAIN);
	return ret;
}

int kvc_fill_give_up(struct kvcache *cache, const struct kvcache_lease *request)
{
	struct kvc_userkey copy;
	struct kvc_shard *shard;
	int err = kvc_userkey_import(&copy, cache, request->key, request->key_len);

	if (err)
		return err;
	shard = kvc_keyspace_shard(&cache->keyspace, copy.key.hash);
	kvc_shard_lock(shard);
	if (kvc_leases_stands(&shard->leases, &copy.key, request->token))
		kvc_leases_void(&shard->leases, &copy.key);
	else
		err = -ESTALE;
	kvc_shard_unlock(shard);
	kvc_userkey_release(&copy);
	return err;
}

struct holder {
	const struct file *file;
	fl_owner_t files;
};

static bool is_held_by(const struct kvc_lease *lease, const void *arg)
{
	const struct holder *holder = arg;

	return lease->file == holder->file && (!holder->files || lease->files == holder->files);
}

/* Ends the leases taken through @file by one process or, if @files is NULL, by any. */
void kvc_fill_abandon(struct kvcache *cache, const struct file *file, fl_owner_t files)
{
	struct holder holder = { file, files };

	kvc_keyspace_end_leases(&cache->keyspace, is_held_by, &holder);
}
