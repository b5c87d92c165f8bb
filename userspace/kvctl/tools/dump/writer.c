// SPDX-License-Identifier: GPL-2.0-only
/* The requests that stand for each key in a dump. dump.h describes them. */
#include <errno.h>
#include <zlib.h>

#include "kvctl/cli.h"
#include "kvctl/quote.h"
#include "kvctl/tools/elements.h"
#include "resp/number.h"
#include "writer.h"

/* The most that one request adds to a collection. A longer element has a request to itself. */
#define REQUEST_ELEMENTS	512
#define REQUEST_BYTES		(64 << 10)

static void emit(struct writer *writer, struct slice bytes)
{
	if (!bytes.len)
		return;
	writer->crc = crc32_z(writer->crc, (const Bytef *)bytes.data, bytes.len);
	fwrite(bytes.data, 1, bytes.len, writer->out);
}

static void emit_and_clear(struct writer *writer, struct reply *words)
{
	if (words->bytes.failed)
		out_of_memory();
	emit(writer, buffer_slice(&words->bytes));
	words->bytes.len = 0;
}

/* Writes the start of a request: @command and @argument, which @more words are to follow. */
static void emit_request(struct writer *writer, const char *command, struct slice argument,
			 size_t more)
{
	reply_array(&writer->framing, 2 + more);
	reply_string(&writer->framing, command);
	reply_bulk(&writer->framing, argument);
	emit_and_clear(writer, &writer->framing);
}

static void emit_bare_request(struct writer *writer, const char *command)
{
	reply_array(&writer->framing, 1);
	reply_string(&writer->framing, command);
	emit_and_clear(writer, &writer->framing);
}

/* The value is written from where it lies, so that a large one is never copied. */
static void write_string(struct writer *writer, struct slice key, struct slice value,
			 int64_t expire_at_ms)
{
	bool expires = expire_at_ms != KVCACHE_NO_DEADLINE;
	struct reply *framing = &writer->framing;

	emit_request(writer, "SET", key, expires ? 3 : 1);
	buffer_printf(&framing->bytes, "$%zu\r\n", value.len);
	emit_and_clear(writer, framing);
	emit(writer, value);
	buffer_append(&framing->bytes, "\r\n", 2);
	if (expires) {
		reply_string(framing, "PXAT");
		reply_decimal(framing, expire_at_ms);
	}
	emit_and_clear(writer, framing);
}

static void put_element(struct reply *words, enum kvcache_type type, const struct element *element)
{
	char score[DOUBLE_TEXT_BYTES];

	if (type == KVCACHE_TYPE_ZSET) {
		/* With 17 digits, every double reads back as itself. */
		snprintf(score, sizeof(score), "%.17g", element->score);
		reply_string(words, score);
	}
	reply_bulk(words, element->member);
	if (type == KVCACHE_TYPE_HASH)
		reply_bulk(words, element->value);
}

/* Writes one request that adds elements from @rank on. Returns how many it took. */
static size_t write_elements(struct writer *writer, struct slice key,
			     struct collection *collection, size_t rank)
{
	const struct collection_kind *kind = kind_of_type(collection_type(collection));
	struct element element;
	size_t count, bytes = 0;

	for (count = 0; count < REQUEST_ELEMENTS; count++) {
		if (!collection_at(collection, rank + count, &element))
			break;
		bytes += element.member.len + element.value.len;
		if (count && bytes > REQUEST_BYTES)
			break;
		put_element(&writer->elements, kind->type, &element);
	}
	emit_request(writer, kind->add, key, count * kind->words);
	emit_and_clear(writer, &writer->elements);
	return count;
}

/*
 * MULTI and EXEC show restore where a collection ends. They also keep Redis from holding part of
 * one, or one without its deadline, if a dump that is piped into it breaks off.
 */
static void write_collection(struct writer *writer, struct slice key,
			     struct collection *collection, int64_t expire_at_ms)
{
	emit_bare_request(writer, "MULTI");
	emit_request(writer, "DEL", key, 0);
	for (size_t rank = 0; rank < collection_count(collection);)
		rank += write_elements(writer, key, collection, rank);
	if (expire_at_ms != KVCACHE_NO_DEADLINE) {
		emit_request(writer, "PEXPIREAT", key, 1);
		reply_decimal(&writer->framing, expire_at_ms);
	}
	emit_bare_request(writer, "EXEC");
}

/* Reads every element, so that damage shows before any of them is written. Returns 0 or -errno. */
static int check_collection(struct workspace *workspace, struct collection *collection)
{
	struct element element;
	size_t rank = 0;

	while (collection_at(collection, rank, &element))
		rank++;
	return workspace->err;
}

static void omit(struct writer *writer, struct slice key, int err)
{
	struct buffer note = {};

	if (err == -EPROTO)
		notice("omitting %s: another release wrote it, in a type or layout that this one cannot read: use that release's kvctl",
		       quoted(key).text);
	else
		notice("omitting %s: its value is damaged: delete the key", quoted(key).text);
	buffer_append(&note, DUMP_OMITTED, strlen(DUMP_OMITTED));
	buffer_append(&note, key.data, key.len);
	if (note.failed)
		out_of_memory();
	emit_request(writer, "ECHO", buffer_slice(&note), 0);
	buffer_release(&note);
	writer->counts.omitted++;
}

/* Writes the collection that @value holds, or nothing. Returns 0 or -errno. */
static int write_parsed(struct writer *writer, struct slice key, struct slice value,
			const struct kvcache_result *result)
{
	struct workspace workspace = {};
	struct collection *collection;
	int err;

	collection = collection_parse(&workspace, value, kvcache_result_type(result));
	err = check_collection(&workspace, collection);
	if (!err)
		write_collection(writer, key, collection, result->expire_at_ms);
	if (workspace.err == -ENOMEM)
		out_of_memory();
	workspace_release(&workspace);
	return err;
}

void write_key(struct writer *writer, struct slice key, struct slice value,
	       const struct kvcache_result *result)
{
	enum kvcache_type type = kvcache_result_type(result);
	int err = 0;

	if (type != KVCACHE_TYPE_STRING && writer->format < DUMP_COLLECTIONS) {
		emit_request(writer, "ECHO", slice_of(DUMP_RISE), 0);
		writer->format = DUMP_COLLECTIONS;
	}
	if (type == KVCACHE_TYPE_STRING)
		write_string(writer, key, value, result->expire_at_ms);
	else
		err = kind_of_type(type) ? write_parsed(writer, key, value, result) : -EPROTO;
	if (err)
		omit(writer, key, err);
	else
		writer->counts.keys++;
}

void write_trailer(struct writer *writer)
{
	char trailer[DUMP_TRAILER_MAX];

	snprintf(trailer, sizeof(trailer), DUMP_TRAILER, writer->format, writer->counts.keys,
		 writer->crc);
	emit_request(writer, "ECHO", slice_of(trailer), 0);
}

void writer_release(struct writer *writer)
{
	buffer_release(&writer->framing.bytes);
	buffer_release(&writer->elements.bytes);
}
