// SPDX-License-Identifier: GPL-2.0-only
#include "keyspace/ghosts.h"

/* The bits of a ghost. Its frequency is at least 1, so a word of 0 means that there is none. */
#define GHOST_FREQUENCY		GENMASK(3, 0)
#define GHOST_TICK		GENMASK(19, 4)
#define GHOST_FINGERPRINT	GENMASK(31, 20)

static u32 *ghosts_of(struct kvc_ghosts *ghosts, u32 bucket)
{
	lockdep_assert_held(ghosts->table.lock);
	if (!ghosts->wanted || bucket >= ghosts->table.capacity)
		return NULL;
	return kvc_table_cell(&ghosts->table, bucket)->ghosts;
}

void kvc_ghosts_remember(struct kvc_ghosts *ghosts, const struct kvc_policy *policy, u32 bucket,
			 u64 hash, u64 access)
{
	struct kvc_history history = kvc_history_of(policy, access);
	u64 score = kvc_history_score(history, kvc_policy_tick(policy));
	u32 *pair;

	/* A shard sees only one victim in sixteen, so four of them reach far enough back. */
	ghosts->victim_score = ghosts->wanted ? (3 * ghosts->victim_score + score) / 4 : score;
	WRITE_ONCE(ghosts->wanted, true);
	pair = ghosts_of(ghosts, bucket);
	if (!pair)
		return;
	if (pair[0])
		pair[1] = pair[0];
	pair[0] = FIELD_PREP(GHOST_FINGERPRINT, kvc_hash_fingerprint(hash)) |
		  FIELD_PREP(GHOST_TICK, (u16)history.tick) |
		  min(history.frequency + 1, KVC_FREQUENCY_MAX);
}

static u32 take_ghost(struct kvc_ghosts *ghosts, u32 bucket, u64 hash)
{
	u32 *pair = ghosts_of(ghosts, bucket);
	u32 ghost = 0;

	for (int i = 0; pair && i < 2 && !ghost; i++)
		if (FIELD_GET(GHOST_FINGERPRINT, pair[i]) == kvc_hash_fingerprint(hash))
			swap(ghost, pair[i]);
	return ghost;
}

/* Returns the access word for a new key. */
u64 kvc_ghosts_admit(struct kvc_ghosts *ghosts, const struct kvc_policy *policy, u32 bucket,
		     u64 hash)
{
	u32 ghost = take_ghost(ghosts, bucket, hash);
	u64 tick = kvc_policy_tick(policy);
	struct kvc_history past = {
		.tick = tick - (u16)(tick - FIELD_GET(GHOST_TICK, ghost)),
		.frequency = FIELD_GET(GHOST_FREQUENCY, ghost),
	};
	/* A key away so long that it would be evicted again before its next hit starts afresh. */
	bool resumes = ghost && 2 * kvc_history_score(past, tick) <= ghosts->victim_score;

	return kvc_history_access((struct kvc_history){ tick, resumes ? past.frequency : 0 });
}

/* A ghost has too little of its hash to say where it now belongs, so both buckets get it. */
void kvc_ghosts_split(struct kvc_ghosts *ghosts, u32 parent, u32 child)
{
	u32 *pair = ghosts_of(ghosts, child);

	if (pair)
		memcpy(pair, ghosts_of(ghosts, parent), 2 * sizeof(*pair));
}
