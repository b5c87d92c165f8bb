// SPDX-License-Identifier: GPL-2.0-only
/* kvctl dump: writes the keys of a live cache as RESP. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "dump.h"
#include "kvctl/cli.h"
#include "kvctl/files.h"
#include "kvctl/interrupt.h"
#include "kvctl/progress.h"
#include "kvctl/tools/tools.h"
#include "resp/reply.h"

#define STEP_KEYS	256
#define STEP_BYTES	(256 << 10)

struct dump {
	struct kvcache *cache;
	FILE *out;
	struct buffer keys;
	struct buffer values;
	struct reply framing;
	uint64_t count;
	uint64_t expected;
	unsigned long crc;
};

static void emit(struct dump *dump, struct slice bytes)
{
	if (!bytes.len)
		return;
	dump->crc = crc32_z(dump->crc, (const Bytef *)bytes.data, bytes.len);
	fwrite(bytes.data, 1, bytes.len, dump->out);
}

static void emit_framing(struct dump *dump)
{
	if (dump->framing.bytes.failed)
		out_of_memory();
	emit(dump, buffer_slice(&dump->framing.bytes));
	dump->framing.bytes.len = 0;
}

/* The value is written straight from dump->values, so that a large one is never copied. */
static void emit_key(struct dump *dump, struct slice key, const struct kvcache_result *result)
{
	struct reply *framing = &dump->framing;
	bool expires = result->expire_at_ms != KVCACHE_NO_DEADLINE;

	reply_array(framing, expires ? 5 : 3);
	reply_string(framing, "SET");
	reply_bulk(framing, key);
	buffer_printf(&framing->bytes, "$%u\r\n", result->data_len);
	emit_framing(dump);
	emit(dump, (struct slice){ dump->values.data + result->data_offset, result->data_len });
	buffer_append(&framing->bytes, "\r\n", 2);
	if (expires) {
		reply_string(framing, "PXAT");
		reply_decimal(framing, result->expire_at_ms);
	}
	emit_framing(dump);
	progress_show("dumping", ++dump->count, dump->expected, "keys");
}

static void emit_trailer(struct dump *dump)
{
	char trailer[DUMP_TRAILER_MAX];

	snprintf(trailer, sizeof(trailer), DUMP_TRAILER, dump->count, dump->crc);
	reply_array(&dump->framing, 2);
	reply_string(&dump->framing, "ECHO");
	reply_string(&dump->framing, trailer);
	emit_framing(dump);
}

/* Dumps as many of @keys as the buffer holds. Returns how many, or -errno. */
static int dump_some(struct dump *dump, const struct slice *keys, int count)
{
	struct kvcache_result results[STEP_KEYS];
	struct kvcache_op ops[STEP_KEYS];
	size_t needed = 0;
	int ran;

	for (int i = 0; i < count; i++)
		ops[i] = (struct kvcache_op){
			.opcode = KVCACHE_OP_GET,
			.flags = KVCACHE_F_PEEK,
			.key = kvcache_ptr(keys[i].data),
			.key_len = keys[i].len,
		};
	ran = kvcache_batch(dump->cache, ops, results, count, 0, dump->values.data,
			    dump->values.size, &needed);
	if (ran == -ENOBUFS)
		return buffer_reserve(&dump->values, needed) ? 0 : -ENOMEM;
	for (int i = 0; i < ran; i++) {
		if (results[i].status)
			return results[i].status;
		if (results[i].flags & KVCACHE_R_FOUND)
			emit_key(dump, keys[i], &results[i]);
	}
	return ran;
}

/* Dumps the @count keys that a scan has listed. */
static int dump_listed(struct dump *dump, int count)
{
	const void *pos = dump->keys.data;

	while (count) {
		struct slice keys[STEP_KEYS];
		int taken = count < STEP_KEYS ? count : STEP_KEYS;

		for (int i = 0; i < taken; i++)
			keys[i].data = kvcache_scan_key(&pos, &keys[i].len);
		for (int done = 0, ran; done < taken; done += ran) {
			ran = dump_some(dump, keys + done, taken - done);
			if (ran < 0)
				return ran;
		}
		count -= taken;
	}
	return 0;
}

static int dump_step(struct dump *dump, uint64_t *cursor)
{
	size_t size = STEP_BYTES;
	int count;

	do {
		if (!buffer_reserve(&dump->keys, size))
			return -ENOMEM;
		count = kvcache_scan(dump->cache, cursor, NULL, 0, STEP_KEYS, dump->keys.data,
				     dump->keys.size, &size);
	} while (count == -ENOBUFS);
	return count < 0 ? count : dump_listed(dump, count);
}

static int dump_all(struct dump *dump)
{
	struct kvcache_stats stats;
	int err = kvcache_stats(dump->cache, &stats);
	uint64_t cursor = 0;

	dump->expected = stats.keys;
	if (!buffer_reserve(&dump->values, STEP_BYTES))
		out_of_memory();
	do {
		err = err ?: dump_step(dump, &cursor);
		if (err)
			return fail("the dump is incomplete: %s", kvcache_strerror(err));
	} while (cursor && !ferror(dump->out) && !interrupted());
	if (!cursor && !ferror(dump->out))
		emit_trailer(dump);
	progress_clear();
	return interrupted() ? EXIT_FAILURE : EXIT_SUCCESS;
}

int dump_write(struct kvcache *cache, FILE *out, uint64_t *keys)
{
	struct dump dump = { .cache = cache, .out = out };
	int status = dump_all(&dump);

	*keys = dump.count;
	buffer_release(&dump.keys);
	buffer_release(&dump.values);
	buffer_release(&dump.framing.bytes);
	return status;
}

/*
 * After `>FILE`, the shell has usually made a file that everybody can read, so make it
 * private. That fails, and is ignored, if the file belongs to another user.
 */
static int dump_to_stdout(struct kvcache *cache, uint64_t *keys)
{
	struct stat file;

	if (!fstat(STDOUT_FILENO, &file) && S_ISREG(file.st_mode))
		fchmod(STDOUT_FILENO, file.st_mode & 0700);
	return dump_write(cache, stdout, keys) ?: flush_output();
}

/*
 * An existing file may be a dump with the only copy of keys that the cache has since
 * lost, so it is never replaced. Only an empty one, such as mktemp makes, is removed.
 */
static int remove_if_empty(const char *path)
{
	struct stat old;

	if (lstat(path, &old) || (!old.st_size && !unlink(path)))
		return EXIT_SUCCESS;
	return fail("%s exists, and a dump replaces no file: remove it, or name another", path);
}

static int dump_to_file(struct kvcache *cache, const char *path, uint64_t *keys)
{
	struct atomic_file out;
	int status;

	interrupt_defer();
	status = atomic_file_open(&out, path) || remove_if_empty(path) ||
		 dump_write(cache, out.file, keys) || atomic_file_create(&out);
	atomic_file_close(&out);
	interrupt_allow();
	return status;
}

static int dump_main(const char *device, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, OPTION_HELP },
		{}
	};
	const char *path = NULL;
	struct kvcache *cache;
	uint64_t keys = 0;
	int status;

	while (next_option(argc, argv, ":", options) != -1)
		path = optarg;
	if (optind < argc || (!path && isatty(STDOUT_FILENO)))
		usage_error("a dump is binary data: run `kvctl dump --output FILE` or `kvctl dump >FILE`");
	cache = open_cache(device, O_RDONLY);
	if (!cache)
		return EXIT_FAILURE;
	status = path ? dump_to_file(cache, path, &keys) : dump_to_stdout(cache, &keys);
	kvcache_close(cache);
	if (!status && isatty(STDERR_FILENO))
		fprintf(stderr, "dumped: %" PRIu64 "\n", keys);
	return status;
}

const struct tool dump_tool = {
	.name = "dump",
	.main = dump_main,
	.summary = "write one cache's keys, for restore or for Redis",
	.help = "Usage: kvctl [-d DEVICE] dump [--output FILE]\n"
		"\n"
		"Writes every key, value and deadline as RESP, which `kvctl restore` and\n"
		"`redis-cli --pipe` load. The cache stays in use, and no key counts as accessed.\n"
		"\n"
		"  --output FILE   in place of stdout, a new private file that appears only whole\n",
};
