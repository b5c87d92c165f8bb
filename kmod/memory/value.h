/* SPDX-License-Identifier: GPL-2.0-only */
/* A value's bytes, wherever they lie, and copying to and from them. */
#ifndef KVC_VALUE_H
#define KVC_VALUE_H

#include "base/iobuf.h"
#include "memory/blob.h"

#define KVC_SPANS 3

struct kvc_span {
	u8 *bytes;
	u32 len;
};

/*
 * A chunk never leaves its page. That is a tighter check than hardened usercopy makes, which sets
 * no bounds for memory outside slabs, so a span that passes it may take the bounded copies.
 */
static inline bool kvc_span_is_in_page(struct kvc_span span)
{
	return !WARN_ON_ONCE(offset_in_page(span.bytes) + span.len > PAGE_SIZE);
}

/* The blob, if there is one, and then the tail: the spans in order. */
struct kvc_value {
	struct kvc_blob blob;
	struct kvc_span spans[KVC_SPANS];
};

/*
 * A position in a value, which each call moves on. The caller must not go past the
 * value's end. A call may sleep only if it goes from one node's pages to the next's.
 */
struct kvc_cursor {
	const struct kvc_value *value;
	struct kvc_span rest;		/* of the page or span that it is in */
	const union kvc_branch *page;	/* the last one that it went into, or NULL */
	u32 next;			/* counts the pages, and then the spans */
};

static inline struct kvc_cursor kvc_cursor_start(const struct kvc_value *value)
{
	return (struct kvc_cursor){ .value = value };
}

/*
 * Whether a value may be copied under kvc_read_lock(). A cursor does not sleep within one node.
 * Longer copies would also keep retired memory waiting.
 */
static inline bool kvc_value_is_short(u32 len)
{
	static_assert(SZ_64K / PAGE_SIZE <= KVC_NODE_BRANCHES);
	return kvc_blob_pages_for(len) <= SZ_64K / PAGE_SIZE;
}

u32 kvc_value_copy_out(const struct kvc_value *value, u32 offset, struct kvc_iobuf to);
struct kvc_cursor kvc_cursor_at(const struct kvc_value *value, u32 offset);
void kvc_cursor_zero(struct kvc_cursor *to, u32 len);
void kvc_cursor_write(struct kvc_cursor *to, const void *from, u32 len);
void kvc_cursor_copy(struct kvc_cursor *to, struct kvc_cursor *from, u32 len);
int kvc_cursor_from_iobuf(struct kvc_cursor *to, struct kvc_iobuf from);
int kvc_cursor_equals_iobuf(struct kvc_cursor *cursor, struct kvc_iobuf other);

#endif
