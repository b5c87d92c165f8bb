/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A key in kernel memory, with its hash. Separate bits of the hash choose the shard,
 * choose the bucket, and identify an evicted key (see keyspace/ghosts.h). The lowest
 * three are free for the tags of memory/store.h. Up to 14 of the highest, none of which is the
 * bucket's, also choose a change counter (keyspace/changes.h).
 *
 *   63    60     51         40 39          8     2     0
 *   [ shard ] .. [fingerprint] [  bucket   ] ..  [unused]
 */
#ifndef KVC_KEY_H
#define KVC_KEY_H

#include <linux/bits.h>
#include <linux/string.h>
#include <linux/types.h>

#define KVC_SHARD_BITS		4
#define KVC_SHARDS		BIT(KVC_SHARD_BITS)
#define KVC_FINGERPRINT_BITS	12

struct kvc_key {
	const u8 *bytes;
	u64 hash;
	u32 len;
};

static inline unsigned int kvc_hash_shard(u64 hash)
{
	return hash >> (64 - KVC_SHARD_BITS);
}

static inline u32 kvc_hash_fingerprint(u64 hash)
{
	return (hash >> 40) & GENMASK(KVC_FINGERPRINT_BITS - 1, 0);
}

static inline u32 kvc_hash_bucket_bits(u64 hash)
{
	return hash >> 8;
}

static __always_inline bool kvc_words_equal(const u8 *a, const u8 *b)
{
	u64 x, y;

	memcpy(&x, a, sizeof(x));
	memcpy(&y, b, sizeof(y));
	return x == y;
}

/*
 * Some architectures' memcmp() goes byte by byte; this goes by words. It starts at the end, where
 * keys differ most often, and its last word may overlap the one before.
 */
static __always_inline bool kvc_bytes_equal(const u8 *a, const u8 *b, size_t len)
{
	if (unlikely(len < sizeof(u64))) {
		while (len--)
			if (a[len] != b[len])
				return false;
		return true;
	}
	for (long at = len - sizeof(u64); at > 0; at -= sizeof(u64))
		if (!kvc_words_equal(a + at, b + at))
			return false;
	return kvc_words_equal(a, b);
}

/* An order for keys that their hashes do not tell apart: by length, then by bytes. */
static inline int kvc_key_compare(const struct kvc_key *a, const struct kvc_key *b)
{
	return a->len != b->len ? (int)a->len - (int)b->len : memcmp(a->bytes, b->bytes, a->len);
}

static inline bool kvc_has_prefix(const u8 *bytes, u32 len, const u8 *prefix, u32 prefix_len)
{
	return len >= prefix_len && kvc_bytes_equal(bytes, prefix, prefix_len);
}

#endif
