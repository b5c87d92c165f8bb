// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>

#include "base/key.h"
#include "memory/value.h"

static void enter_next_page(struct kvc_cursor *cursor)
{
	if (cursor->page && cursor->next % KVC_NODE_BRANCHES) {
		cursor->page++;
	} else {
		if (cursor->page)
			cond_resched();
		cursor->page = kvc_blob_find(&cursor->value->blob, cursor->next);
	}
	cursor->rest = (struct kvc_span){ page_address(cursor->page->page), PAGE_SIZE };
}

/* Steps over the next run of adjacent bytes, up to *@left of them, and counts them off. */
static __always_inline bool take(struct kvc_cursor *cursor, u32 *left, struct kvc_span *run)
{
	if (!*left)
		return false;
	for (; !cursor->rest.len; cursor->next++) {
		const struct kvc_value *value = cursor->value;

		if (cursor->next < value->blob.nr_pages)
			enter_next_page(cursor);
		else
			cursor->rest = value->spans[cursor->next - value->blob.nr_pages];
	}
	run->bytes = cursor->rest.bytes;
	run->len = min(cursor->rest.len, *left);
	cursor->rest.bytes += run->len;
	cursor->rest.len -= run->len;
	*left -= run->len;
	return true;
}

struct kvc_cursor kvc_cursor_at(const struct kvc_value *value, u32 offset)
{
	struct kvc_cursor cursor = kvc_cursor_start(value);
	struct kvc_span run;

	cursor.next = min(kvc_blob_pages_for(offset), value->blob.nr_pages);
	offset -= cursor.next * PAGE_SIZE;
	while (take(&cursor, &offset, &run))
		;
	return cursor;
}

void kvc_cursor_zero(struct kvc_cursor *to, u32 len)
{
	struct kvc_span run;

	while (take(to, &len, &run))
		memset(run.bytes, 0, run.len);
}

void kvc_cursor_write(struct kvc_cursor *to, const void *from, u32 len)
{
	for (struct kvc_span run; take(to, &len, &run); from += run.len)
		memcpy(run.bytes, from, run.len);
}

void kvc_cursor_copy(struct kvc_cursor *to, struct kvc_cursor *from, u32 len)
{
	struct kvc_span run;

	while (take(from, &len, &run))
		kvc_cursor_write(to, run.bytes, run.len);
}

int kvc_cursor_from_iobuf(struct kvc_cursor *to, struct kvc_iobuf from)
{
	u32 left = from.len, done = 0;

	for (struct kvc_span run; take(to, &left, &run); done += run.len)
		if (kvc_iobuf_read(run.bytes, from, done, run.len))
			return -EFAULT;
	return 0;
}

/* Copies with page faults off, and returns how many bytes it copied before the first. */
u32 kvc_value_copy_out(const struct kvc_value *value, u32 offset, struct kvc_iobuf to)
{
	struct kvc_cursor from = offset ? kvc_cursor_at(value, offset) : kvc_cursor_start(value);
	u32 left = to.len, done = 0, missed = 0;

	pagefault_disable();
	for (struct kvc_span run; !missed && take(&from, &left, &run); done += run.len - missed)
		missed = kvc_iobuf_write(to, done, run.bytes, run.len);
	pagefault_enable();
	return done;
}

/* Returns 1 if the next @other.len bytes are the same as @other's, 0 if not, or -EFAULT. */
int kvc_cursor_equals_iobuf(struct kvc_cursor *cursor, struct kvc_iobuf other)
{
	u8 bounce[128];

	for (u32 done = 0; done < other.len;) {
		u32 step = min_t(u32, other.len - done, sizeof(bounce));
		const u8 *at = bounce;

		if (kvc_iobuf_read(bounce, other, done, step))
			return -EFAULT;
		done += step;
		for (struct kvc_span run; take(cursor, &step, &run); at += run.len)
			if (!kvc_bytes_equal(run.bytes, at, run.len))
				return 0;
	}
	return 1;
}
