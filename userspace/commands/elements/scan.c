// SPDX-License-Identifier: GPL-2.0-only
/* HSCAN, SSCAN and ZSCAN. */
#include <sys/param.h>

#include "commands/scan_options.h"
#include "handlers.h"
#include "kmod/base/glob.h"
#include "resp/number.h"

/* How many elements are visited between two looks at the limits. */
#define STEP_ELEMENTS		128
/*
 * At worst, a match compares each byte of the member with each of the pattern. A scan stops short
 * of COUNT once it could have made the first number of comparisons. It cannot stop within a step,
 * so very long members may take it to the second, which is an error.
 */
#define ENOUGH_COMPARISONS	(1ULL << 28)
#define COMPARISONS_MAX		(1ULL << 31)

struct scan {
	struct call *call;
	struct scan_options options;
	uint64_t comparisons;
	size_t items;		/* in the reply so far */
};

static bool matches(struct scan *scan, struct slice member)
{
	const struct slice *pattern = scan->options.pattern;

	if (!pattern)
		return true;
	scan->comparisons += member.len * pattern->len;
	return scan->comparisons <= COMPARISONS_MAX &&
	       kvc_glob_match((const __u8 *)pattern->data, pattern->len, (const __u8 *)member.data,
			      member.len);
}

static void add_item(struct scan *scan, struct slice item)
{
	call_reply_bulk(scan->call, item);
	scan->items++;
}

static void visit(const struct element *element, void *context)
{
	struct scan *scan = context;
	enum kvcache_type type = scan->call->command->type;
	char text[DOUBLE_TEXT_BYTES];

	if (!matches(scan, element->member))
		return;
	add_item(scan, element->member);
	/* Here a score is a string, even in RESP3. */
	if (type == KVCACHE_TYPE_ZSET)
		add_item(scan, format_double(text, element->score));
	else if (type == KVCACHE_TYPE_HASH && !scan->options.no_values)
		add_item(scan, element->value);
}

static void add_items(struct scan *scan, struct collection *collection)
{
	struct scan_options *options = &scan->options;

	do {
		size_t count = MIN(options->count, STEP_ELEMENTS);

		options->cursor = collection_scan(collection, options->cursor, count, visit, scan);
		options->count -= (int64_t)count;
	} while (options->cursor && options->count && scan->comparisons < ENOUGH_COMPARISONS &&
		 call_reply_bytes(scan->call) < SCAN_ENOUGH_BYTES && call_goes_on(scan->call));
}

void use_scan(struct call *call)
{
	struct scan scan = { .call = call };
	struct collection *collection;
	size_t items_end;

	if (!scan_parse_cursor(call, 2, &scan.options))
		return;
	collection = call_open(call, 1);
	/* As in Redis, the options are not looked at if the key is absent. */
	if (!collection_count(collection))
		scan.options.cursor = 0;
	else if (scan_parse_options(call, 3, &scan.options))
		add_items(&scan, collection);
	else
		return;
	if (scan.comparisons > COMPARISONS_MAX) {
		call_drop_reply(call);
		call_fail(call, "ERR the members are too long for this pattern: use a shorter one");
		return;
	}
	items_end = call->reply->bytes.len;
	scan_reply_header(call, scan.options.cursor, scan.items);
	buffer_move_tail(&call->reply->bytes, items_end, call->reply_start);
}
