// SPDX-License-Identifier: GPL-2.0-only
#include "memory/entry.h"

/* A chunk may waste this many bytes. Saving fewer would not pay for an extent and a piece. */
#define WASTE_WORTH_A_PIECE 64

/* How many of @bytes to put in one chunk, which must take at least @min_bytes. */
static __always_inline u32 cut(u32 bytes, u32 min_bytes)
{
	unsigned int class;

	if (bytes > PAGE_SIZE)
		return PAGE_SIZE;
	class = kvc_class_of(bytes);
	if (kvc_class_size(class) - bytes <= WASTE_WORTH_A_PIECE ||
	    kvc_class_size(class - 1) < min_bytes)
		return bytes;
	return kvc_class_size(class - 1);
}

static void plan_pieces(struct kvc_layout *layout, u32 len)
{
	for (int i = 1; i <= KVC_PIECES && len; i++) {
		u32 size = sizeof(struct kvc_piece) + len;

		layout->sizes[i] = i < KVC_PIECES ? cut(size, 0) : size;
		layout->cost += kvc_chunk_cost(layout->sizes[i]);
		len = size - layout->sizes[i];
	}
}

static void plan_head(struct kvc_layout *layout, u64 shape, u32 header, u32 head, u32 value_len)
{
	layout->shape = shape | FIELD_PREP(KVC_ENTRY_HEAD_LEN, head - header);
	layout->value_len = value_len;
	layout->cost = kvc_chunk_cost(head);
	layout->sizes[0] = head;
	INIT_LIST_HEAD(&layout->pages);
}

static noinline void plan_extent(struct kvc_layout *layout, u64 shape, u32 key_len, u32 value_len)
{
	u32 header = kvc_key_offset(shape) + kvc_head_key_size(key_len);
	u32 len = kvc_tail_len(value_len);
	u32 head = cut(header + len, header);

	plan_head(layout, shape, header, head, value_len);
	if (key_len > KVC_HEAD_KEY_MAX) {
		layout->nr_pages = 1;
		layout->cost += PAGE_SIZE;
	}
	plan_pieces(layout, header + len - head);
}

/* Plans all of an entry but its blob. @layout starts zeroed. */
void kvc_entry_plan(struct kvc_layout *layout, u32 key_len, u32 value_len, bool has_expiry)
{
	u64 shape = has_expiry ? KVC_ENTRY_HAS_EXPIRY : 0;
	u32 header = kvc_key_offset(shape) + key_len, head = header + value_len;

	if (head <= KVC_FINE_MAX ||
	    (key_len <= KVC_HEAD_KEY_MAX && cut(head, header + sizeof(struct kvc_extent)) == head))
		plan_head(layout, shape, header, head, value_len);
	else
		plan_extent(layout, shape | KVC_ENTRY_HAS_EXTENT, key_len, value_len);
}

/*
 * Adds the blob to the plan of a value that needs one. It is to share what it can with @old,
 * from which the bytes from @start up to @end differ. Returns the cost of its new parts.
 */
u32 kvc_entry_plan_blob(struct kvc_layout *layout, const struct kvc_blob *old, u32 start, u32 end)
{
	struct kvc_blob_plan *plan = &layout->blob;
	u32 nr_pages, cost;

	layout->nr_nodes = kvc_blob_plan(plan, kvc_blob_pages_for(layout->value_len), old, start,
					 end);
	nr_pages = plan->end_new - plan->first_new;
	cost = nr_pages * PAGE_SIZE + layout->nr_nodes * kvc_chunk_cost(KVC_NODE_SIZE);
	layout->nr_pages += nr_pages;
	layout->cost += cost;
	return cost;
}

/* Returns a bit for each class of the store that the parts come from. */
unsigned long kvc_layout_classes(const struct kvc_layout *layout)
{
	unsigned long classes = layout->nr_nodes ? BIT(KVC_NODE_CLASS) : 0;

	for (int i = 0; i < KVC_SPANS && layout->sizes[i]; i++)
		classes |= BIT(kvc_class_of(layout->sizes[i]));
	return classes;
}

static void assemble_key(struct kvc_layout *layout, u8 *to, const struct kvc_key *key)
{
	if (key->len > KVC_HEAD_KEY_MAX) {
		struct page *page = list_first_entry(&layout->pages, struct page, lru);
		u8 *address = page_address(page);

		list_del(&page->lru);
		memcpy(to, &address, sizeof(address));
		to = address;
	}
	memcpy(to, key->bytes, key->len);
}

static noinline void assemble_extent(struct kvc_layout *layout, struct kvc_extent *extent)
{
	extent->value_len = layout->value_len;
	for (int i = 0; i < KVC_PIECES; i++) {
		struct kvc_piece *piece = layout->chunks[i + 1];

		extent->piece_len[i] = piece ? layout->sizes[i + 1] - sizeof(*piece) : 0;
		RCU_INIT_POINTER(extent->pieces[i], piece);
	}
	extent->root = kvc_blob_pages_for(layout->value_len) ?
		kvc_blob_assemble(&layout->blob, &layout->pages, &layout->nodes) :
		(union kvc_branch){};
}

/* Makes an entry of the parts in @layout. It has no deadline, and its value is not filled in. */
struct kvc_entry *kvc_entry_assemble(struct kvc_layout *layout, const struct kvc_key *key,
				     u64 version)
{
	struct kvc_entry *entry = layout->chunks[0];

	entry->identity = FIELD_PREP(KVC_ENTRY_VERSION, version) |
			  FIELD_PREP(KVC_ENTRY_KEY_LEN, key->len);
	entry->state = layout->shape;
	assemble_key(layout, (u8 *)entry + kvc_key_offset(layout->shape), key);
	if (layout->shape & KVC_ENTRY_HAS_EXTENT)
		assemble_extent(layout, kvc_entry_extent(entry));
	if (layout->shape & KVC_ENTRY_HAS_EXPIRY)
		kvc_entry_expiry(entry)->deadline_ms = KVC_NEVER;
	return entry;
}

/*
 * The caller holds kvc_read_lock() or the shard's lock, or the entry is not yet in the index.
 * Each keeps the pieces valid, but lockdep cannot be told of the third.
 */
static struct kvc_piece *piece_of(const struct kvc_extent *extent, int i)
{
	return rcu_dereference_raw(extent->pieces[i]);
}

static u32 piece_cost(const struct kvc_extent *extent, int i)
{
	return kvc_chunk_cost(sizeof(struct kvc_piece) + extent->piece_len[i]);
}

void kvc_entry_value(const struct kvc_entry *entry, struct kvc_value *value)
{
	const struct kvc_extent *extent = kvc_entry_extent(entry);

	*value = (struct kvc_value){ .spans = { kvc_entry_head_span(entry) } };
	if (!extent)
		return;
	for (int i = 0; i < KVC_PIECES && extent->piece_len[i]; i++)
		value->spans[i + 1] = (struct kvc_span){ piece_of(extent, i)->bytes,
							 extent->piece_len[i] };
	value->blob = kvc_entry_blob(entry);
}

static noinline int fill_parts(struct kvc_entry *entry, u32 offset, struct kvc_iobuf from)
{
	struct kvc_cursor cursor;
	struct kvc_value value;

	kvc_entry_value(entry, &value);
	cursor = kvc_cursor_at(&value, offset);
	return kvc_cursor_from_iobuf(&cursor, from);
}

/* The rest of kvc_entry_write(), for an entry with an extent. */
void kvc_entry_write_parts(struct kvc_entry *entry, u32 offset, const void *bytes, u32 len)
{
	struct kvc_cursor cursor;
	struct kvc_value value;

	kvc_entry_value(entry, &value);
	cursor = kvc_cursor_at(&value, offset);
	kvc_cursor_write(&cursor, bytes, len);
}

/*
 * Puts the caller's bytes at @offset of the value of an entry that is not yet in the index. Most
 * values lie in the head alone, and need no cursor.
 */
int kvc_entry_fill(struct kvc_entry *entry, u32 offset, struct kvc_iobuf from)
{
	struct kvc_span head = kvc_entry_head_span(entry);

	if (kvc_entry_extent(entry) || from.len != head.len)
		return fill_parts(entry, offset, from);
	return !kvc_span_is_in_page(head) || kvc_iobuf_read_bounded(head.bytes, from) ? -EFAULT : 0;
}

/* The part of kvc_entry_cost() that lies outside the head. */
u32 kvc_entry_extent_cost(const struct kvc_entry *entry)
{
	const struct kvc_extent *extent = kvc_entry_extent(entry);
	u32 cost = 0;

	for (int i = 0; i < KVC_PIECES && extent->piece_len[i]; i++)
		cost += piece_cost(extent, i);
	if (kvc_entry_key_len(entry) > KVC_HEAD_KEY_MAX)
		cost += PAGE_SIZE;
	return cost + kvc_blob_cost(kvc_blob_pages_for(extent->value_len));
}

/* Lets compaction find the owner of each piece. */
void kvc_entry_tag_pieces(struct kvc_entry *entry, u64 hash)
{
	const struct kvc_extent *extent = kvc_entry_extent(entry);

	for (int i = 0; extent && i < KVC_PIECES && extent->piece_len[i]; i++)
		WRITE_ONCE(piece_of(extent, i)->chunk.word,
			   (hash & ~KVC_CHUNK_TAGS) | KVC_CHUNK_PIECE);
}

/*
 * The order matters. The caller need not be a reader, so the head may be freed as soon as it is
 * retired: the pieces and the blob, which are found through it, go before it. Compaction reads
 * the key of any head that is not yet retired, so a long key's page goes after it.
 */
static noinline u32 retire_parts(struct kvc_entry *entry, u32 head_cost, struct kvc_retire *retire)
{
	const struct kvc_extent *extent = kvc_entry_extent(entry);
	struct page *key_page = NULL;
	u32 bytes = head_cost;

	for (int i = 0; i < KVC_PIECES && extent->piece_len[i]; i++) {
		bytes += piece_cost(extent, i);
		kvc_retire_chunk(retire, piece_of(extent, i), piece_cost(extent, i));
	}
	if (extent->root.node)
		bytes += kvc_blob_put(kvc_entry_blob(entry), retire);
	if (kvc_entry_key_len(entry) > KVC_HEAD_KEY_MAX)
		key_page = virt_to_page(kvc_entry_key(entry));
	kvc_retire_chunk(retire, entry, head_cost);
	if (!key_page)
		return bytes;
	kvc_retire_page(retire, key_page);
	return bytes + PAGE_SIZE;
}

/* Retires all parts of an entry, and returns their cost. */
u32 kvc_entry_retire(struct kvc_entry *entry, struct kvc_retire *retire)
{
	u32 head_cost = kvc_chunk_cost(kvc_entry_head_size(entry));

	if (kvc_entry_extent(entry))
		return retire_parts(entry, head_cost, retire);
	kvc_retire_chunk(retire, entry, head_cost);
	return head_cost;
}

/* The copy takes over the pieces, the key's page and the blob. */
void kvc_entry_copy_head(struct kvc_entry *to, const struct kvc_entry *from)
{
	to->identity = from->identity;
	to->state = READ_ONCE(from->state);
	memcpy(to + 1, from + 1, kvc_entry_head_size(from) - sizeof(*from));
}

/* Gives the entry another tree of the same pages. The caller holds both, and the shard's lock. */
void kvc_entry_swap_blob(struct kvc_entry *entry, struct kvc_blob blob, struct kvc_retire *retire)
{
	struct kvc_blob old = kvc_entry_blob(entry);

	WARN_ON_ONCE(!kvc_blob_try_get(blob));
	if (kvc_blob_was_copied(old))
		kvc_blob_mark_copied(blob);
	/* Pairs with kvc_entry_blob(). */
	smp_store_release(&kvc_entry_extent(entry)->root.node, blob.root.node);
	kvc_blob_put(old, retire);
}

/* Returns false if @from is no piece of this entry. */
bool kvc_entry_move_piece(struct kvc_entry *entry, struct kvc_piece *from, struct kvc_piece *to)
{
	struct kvc_extent *extent = kvc_entry_extent(entry);

	for (int i = 0; extent && i < KVC_PIECES; i++) {
		if (piece_of(extent, i) != from)
			continue;
		memcpy(to->bytes, from->bytes, extent->piece_len[i]);
		WRITE_ONCE(to->chunk.word, READ_ONCE(from->chunk.word));
		rcu_assign_pointer(extent->pieces[i], to);
		return true;
	}
	return false;
}
