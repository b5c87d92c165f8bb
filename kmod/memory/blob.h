/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The bulk of a large value: a chain of single pages, filled exactly, with this
 * header at the start of the first.
 *
 * A blob is counted by reference, because COPY and RENAME share it between entries
 * and a reader may sleep while it copies one. When the last reference goes the pages
 * are retired, not freed, so a reader under RCU may safely try refcount_inc_not_zero().
 */
#ifndef KVC_BLOB_H
#define KVC_BLOB_H

#include <linux/refcount.h>

#include "memory/retire.h"

struct kvc_blob {
	refcount_t refs;
	u32 nr_pages;
	struct list_head pages;
	u8 bytes[];
};

/* A blob takes only pages that it can fill. The rest of the value goes in chunks. */
static inline u32 kvc_blob_pages_for(u32 value_len)
{
	return value_len < PAGE_SIZE ? 0 : (value_len + sizeof(struct kvc_blob)) / PAGE_SIZE;
}

static inline u32 kvc_blob_len_for(u32 value_len)
{
	u32 nr_pages = kvc_blob_pages_for(value_len);

	return nr_pages ? nr_pages * PAGE_SIZE - sizeof(struct kvc_blob) : 0;
}

static inline struct kvc_blob *kvc_blob_assemble(struct list_head *pages, u32 nr_pages)
{
	struct kvc_blob *blob = page_address(list_first_entry(pages, struct page, lru));

	refcount_set(&blob->refs, 1);
	blob->nr_pages = nr_pages;
	list_replace_init(pages, &blob->pages);
	return blob;
}

/* Returns the bytes retired, which are none while the blob is shared. */
static inline u32 kvc_blob_put(struct kvc_blob *blob, struct kvc_retire *retire)
{
	u32 nr_pages;

	if (!blob || !refcount_dec_and_test(&blob->refs))
		return 0;
	nr_pages = blob->nr_pages;
	kvc_retire_pages(retire, &blob->pages, nr_pages);
	return nr_pages * PAGE_SIZE;
}

#endif
