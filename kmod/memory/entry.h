/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An entry: one key with its value, as laid out in the store.
 *
 * Readers take no lock, so an entry in the index never changes, and a write makes a
 * new one. The exceptions are single words: the link to the next entry, the access word
 * (keyspace/policy.h), the struct kvc_expiry, and the addresses of the pieces and the blob.
 *
 * Most entries are one chunk, the head:
 *
 *   struct kvc_entry | [struct kvc_extent] | [struct kvc_expiry] | key | start of the tail
 *
 * The whole pages of a large value are a blob (blob.h). What follows them, or all of a value
 * that is shorter than a page, is the tail. Above a few hundred bytes the size classes are far
 * apart. Where one chunk would waste much, the tail goes on in one or two smaller chunks, the
 * pieces. The extent is there if the entry has a blob or pieces, and points to them. With 4 KiB
 * pages a key can be too long for a head. It then has a page of its own, which the head points to.
 */
#ifndef KVC_ENTRY_H
#define KVC_ENTRY_H

#include <linux/bitfield.h>
#include <linux/rcupdate.h>

#include "base/clock.h"
#include "base/key.h"
#include "memory/value.h"

#define KVC_PIECES (KVC_SPANS - 1)

/*
 * The bits of @identity. A version is unique in its shard. It is drawn from a counter when
 * the entry is built, so racing writes may commit out of that order. The counter is enough
 * for 14 years at five million writes a second.
 */
#define KVC_ENTRY_KEY_LEN	GENMASK_ULL(12, 0)
#define KVC_ENTRY_VERSION	GENMASK_ULL(63, 13)

/*
 * The bits of @state. The first four fields are the entry's shape, which never changes.
 * Readers store the whole word with no lock, but alter only the access word in it.
 */
#define KVC_SHAPE_BITS		(PAGE_SHIFT + 5)
#define KVC_ENTRY_HEAD_LEN	GENMASK_ULL(PAGE_SHIFT - 1, 0)	/* of the tail's part in the head */
#define KVC_ENTRY_HAS_EXTENT	BIT_ULL(PAGE_SHIFT)
#define KVC_ENTRY_HAS_EXPIRY	BIT_ULL(PAGE_SHIFT + 1)
#define KVC_ENTRY_TYPE		GENMASK_ULL(KVC_SHAPE_BITS - 1, PAGE_SHIFT + 2)	/* a kvcache_type */
#define KVC_ENTRY_ACCESS	GENMASK_ULL(63, KVC_SHAPE_BITS)

/* The place from which an entry hangs: a bucket, or the entry before it. */
struct kvc_link {
	struct kvc_entry __rcu *to;
};

struct kvc_entry {
	union {
		struct kvc_link next;
		struct kvc_chunk chunk;
	};
	u64 identity;
	u64 state;
};

struct kvc_piece {
	struct kvc_chunk chunk;
	u8 bytes[];
};

struct kvc_extent {
	u32 value_len;
	u16 piece_len[KVC_PIECES];
	struct kvc_piece __rcu *pieces[KVC_PIECES];
	union kvc_branch root;	/* of the blob */
};

struct kvc_expiry {
	u64 deadline_ms;
	u32 heap_index;		/* its place in the shard's heap of deadlines */
};

#define KVC_EXPIRY_SIZE offsetofend(struct kvc_expiry, heap_index)
#define KVC_HEAD_KEY_MAX \
	(PAGE_SIZE - sizeof(struct kvc_entry) - sizeof(struct kvc_extent) - KVC_EXPIRY_SIZE)

/*
 * A new entry takes three steps, which share this structure. kvc_entry_plan() works out
 * its parts, with kvc_entry_plan_blob() for a large value. reclaim/room.h allocates them, and
 * kvc_entry_assemble() joins them.
 */
struct kvc_layout {
	u64 shape;
	u32 value_len;
	u32 cost;		/* bytes that the parts add to the live ones */
	u16 nr_pages;		/* to allocate: the key's, then the blob's */
	u16 nr_nodes;
	u32 sizes[KVC_SPANS];	/* of the head and the pieces; 0 for none */
	void *chunks[KVC_SPANS];
	struct list_head pages;
	struct kvc_chunk *nodes;
	struct kvc_blob_plan blob;	/* valid if the value has one */
};

void kvc_entry_plan(struct kvc_layout *layout, u32 key_len, u32 value_len, bool has_expiry);
u32 kvc_entry_plan_blob(struct kvc_layout *layout, const struct kvc_blob *old, u32 start, u32 end);
unsigned long kvc_layout_classes(const struct kvc_layout *layout);
struct kvc_entry *kvc_entry_assemble(struct kvc_layout *layout, const struct kvc_key *key,
				     u64 version);
void kvc_entry_value(const struct kvc_entry *entry, struct kvc_value *value);
int kvc_entry_fill(struct kvc_entry *entry, u32 offset, struct kvc_iobuf from);
void kvc_entry_write_parts(struct kvc_entry *entry, u32 offset, const void *bytes, u32 len);
u32 kvc_entry_extent_cost(const struct kvc_entry *entry);
void kvc_entry_tag_pieces(struct kvc_entry *entry, u64 hash);
u32 kvc_entry_retire(struct kvc_entry *entry, struct kvc_retire *retire);
void kvc_entry_copy_head(struct kvc_entry *to, const struct kvc_entry *from);
void kvc_entry_swap_blob(struct kvc_entry *entry, struct kvc_blob blob, struct kvc_retire *retire);
bool kvc_entry_move_piece(struct kvc_entry *entry, struct kvc_piece *from, struct kvc_piece *to);

static inline u64 kvc_entry_shape(const struct kvc_entry *entry)
{
	/* These bits never change, so the compiler may read them as it likes. */
	return data_race(entry->state) & ~KVC_ENTRY_ACCESS;
}

static inline u64 kvc_entry_version(const struct kvc_entry *entry)
{
	return FIELD_GET(KVC_ENTRY_VERSION, entry->identity);
}

static inline u32 kvc_entry_key_len(const struct kvc_entry *entry)
{
	return FIELD_GET(KVC_ENTRY_KEY_LEN, entry->identity);
}

static inline u8 kvc_entry_type(const struct kvc_entry *entry)
{
	return FIELD_GET(KVC_ENTRY_TYPE, kvc_entry_shape(entry));
}

/* Whether the value is a string that lies in the head alone, as the fast paths need. */
static inline bool kvc_entry_is_simple(const struct kvc_entry *entry)
{
	return !(kvc_entry_shape(entry) & (KVC_ENTRY_HAS_EXTENT | KVC_ENTRY_TYPE));
}

static inline u64 kvc_entry_access(const struct kvc_entry *entry)
{
	return FIELD_GET(KVC_ENTRY_ACCESS, READ_ONCE(entry->state));
}

static inline void kvc_entry_set_access(struct kvc_entry *entry, u64 access)
{
	WRITE_ONCE(entry->state, kvc_entry_shape(entry) | FIELD_PREP(KVC_ENTRY_ACCESS, access));
}

static inline size_t kvc_expiry_offset(u64 shape)
{
	return sizeof(struct kvc_entry) +
	       (shape & KVC_ENTRY_HAS_EXTENT ? sizeof(struct kvc_extent) : 0);
}

/* Each step of a lookup needs this, and a table is quicker than testing the two bits. */
static inline size_t kvc_key_offset(u64 shape)
{
	static const u8 offsets[] = {
		sizeof(struct kvc_entry),
		sizeof(struct kvc_entry) + sizeof(struct kvc_extent),
		sizeof(struct kvc_entry) + KVC_EXPIRY_SIZE,
		sizeof(struct kvc_entry) + sizeof(struct kvc_extent) + KVC_EXPIRY_SIZE,
	};

	return offsets[FIELD_GET(KVC_ENTRY_HAS_EXTENT | KVC_ENTRY_HAS_EXPIRY, shape)];
}

static inline struct kvc_extent *kvc_entry_extent(const struct kvc_entry *entry)
{
	return kvc_entry_shape(entry) & KVC_ENTRY_HAS_EXTENT ? (void *)(entry + 1) : NULL;
}

static inline bool kvc_entry_has_expiry(const struct kvc_entry *entry)
{
	return kvc_entry_shape(entry) & KVC_ENTRY_HAS_EXPIRY;
}

/* Only for an entry that has one. */
static inline struct kvc_expiry *kvc_entry_expiry(const struct kvc_entry *entry)
{
	return (void *)entry + kvc_expiry_offset(kvc_entry_shape(entry));
}

static __always_inline u64 kvc_entry_deadline(const struct kvc_entry *entry)
{
	if (!kvc_entry_has_expiry(entry))
		return KVC_NEVER;
	return READ_ONCE(kvc_entry_expiry(entry)->deadline_ms);
}

static __always_inline const u8 *kvc_entry_key(const struct kvc_entry *entry)
{
	const u8 *key = (const u8 *)entry + kvc_key_offset(kvc_entry_shape(entry));

	if (unlikely(kvc_entry_key_len(entry) > KVC_HEAD_KEY_MAX))
		memcpy(&key, key, sizeof(key));
	return key;
}

static __always_inline bool kvc_entry_has_key(const struct kvc_entry *entry,
					      const struct kvc_key *key)
{
	return kvc_entry_key_len(entry) == key->len &&
	       kvc_bytes_equal(kvc_entry_key(entry), key->bytes, key->len);
}

static inline u32 kvc_head_key_size(u32 key_len)
{
	return key_len > KVC_HEAD_KEY_MAX ? sizeof(void *) : key_len;
}

/* As kvc_entry_head_span(), for a caller that knows how many bytes of the head the key takes. */
static __always_inline struct kvc_span kvc_entry_span_after(const struct kvc_entry *entry,
							    u32 key_size)
{
	u64 shape = kvc_entry_shape(entry);

	return (struct kvc_span){ (u8 *)entry + kvc_key_offset(shape) + key_size,
				  FIELD_GET(KVC_ENTRY_HEAD_LEN, shape) };
}

/* The part of the value that is in the head: all of it, unless there is an extent. */
static __always_inline struct kvc_span kvc_entry_head_span(const struct kvc_entry *entry)
{
	return kvc_entry_span_after(entry, kvc_head_key_size(kvc_entry_key_len(entry)));
}

/* As kvc_entry_fill(), for bytes that are in the kernel. */
static __always_inline void kvc_entry_write(struct kvc_entry *entry, u32 offset, const void *bytes,
					    u32 len)
{
	if (kvc_entry_extent(entry))
		kvc_entry_write_parts(entry, offset, bytes, len);
	else
		memcpy(kvc_entry_head_span(entry).bytes + offset, bytes, len);
}

static __always_inline u32 kvc_entry_value_len(const struct kvc_entry *entry)
{
	const struct kvc_extent *extent = kvc_entry_extent(entry);

	return extent ? extent->value_len : kvc_entry_head_span(entry).len;
}

static __always_inline u32 kvc_entry_head_size(const struct kvc_entry *entry)
{
	struct kvc_span span = kvc_entry_head_span(entry);

	return span.bytes + span.len - (const u8 *)entry;
}

/* The RAM that the entry takes, counting a shared blob in full. */
static __always_inline u32 kvc_entry_cost(const struct kvc_entry *entry)
{
	u32 cost = kvc_chunk_cost(kvc_entry_head_size(entry));

	return kvc_entry_extent(entry) ? cost + kvc_entry_extent_cost(entry) : cost;
}

static inline struct kvc_blob kvc_entry_blob(const struct kvc_entry *entry)
{
	const struct kvc_extent *extent = kvc_entry_extent(entry);

	if (!extent)
		return (struct kvc_blob){};
	/* Pairs with kvc_entry_swap_blob(), by the dependency on the root's address. */
	return (struct kvc_blob){ { .node = READ_ONCE(extent->root.node) },
				  kvc_blob_pages_for(extent->value_len) };
}

#endif
