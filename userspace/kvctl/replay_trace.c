// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli.h"
#include "interrupt.h"
#include "progress.h"
#include "replay_trace.h"

#define LINE_BYTES_MAX	(2 * (size_t)KVCACHE_KEY_MAX)	/* a key, and blanks around it */
#define UTF8_BOM	"\xef\xbb\xbf"
#define FILLER		'x'

enum step { STEP_FAILED, STEP_END, STEP_GOT };

static enum step refuse_line(const struct trace *trace, const char *why)
{
	fail("%s: line %" PRIu64 " %s", trace->name, trace->line, why);
	return STEP_FAILED;
}

static size_t line_length(struct slice text)
{
	size_t len = 0;

	while (len < text.len && text.data[len] != '\n' && text.data[len] != '\r')
		len++;
	return len;
}

/* A line ends with LF, CR or both. One that is too long comes back unfinished. */
static enum step next_line(struct trace *trace, struct slice *line)
{
	struct slice text = input_unused(&trace->input);
	size_t len = line_length(text);
	bool ended;

	while (len == text.len && len <= LINE_BYTES_MAX && !trace->input.ended) {
		ssize_t err = input_fill(&trace->input);

		if (err < 0) {
			fail("%s: %s", trace->name, strerror((int)-err));
			return STEP_FAILED;
		}
		text = input_unused(&trace->input);
		len = line_length(text);
	}
	if (!text.len)
		return STEP_END;
	ended = len < text.len;
	trace->line += !trace->after_cr || text.data[0] != '\n';
	trace->after_cr = ended && text.data[len] == '\r';
	input_use(&trace->input, len + ended);
	*line = (struct slice){ text.data, len };
	return STEP_GOT;
}

/* Files that were joined have a byte order mark in the middle too. */
static struct slice trim(struct slice text)
{
	const size_t mark = strlen(UTF8_BOM);

	if (text.len >= mark && !memcmp(text.data, UTF8_BOM, mark))
		text = (struct slice){ text.data + mark, text.len - mark };
	while (text.len && isspace((unsigned char)text.data[0]))
		text = (struct slice){ text.data + 1, text.len - 1 };
	while (text.len && isspace((unsigned char)text.data[text.len - 1]))
		text.len--;
	return text;
}

static enum step next_key(struct trace *trace, struct slice *key)
{
	do {
		struct slice line;
		enum step step = next_line(trace, &line);

		if (step != STEP_GOT)
			return step;
		if (memchr(line.data, '\0', line.len))
			return refuse_line(trace, "holds a NUL byte: decompress the trace, or convert it to UTF-8");
		*key = trim(line);
		if (key->len > KVCACHE_KEY_MAX || line.len > LINE_BYTES_MAX)
			return refuse_line(trace, "is longer than a key's 4096 bytes: a trace has one key a line");
	} while (!key->len);
	return STEP_GOT;
}

static int status_at_end(const struct trace *trace, enum step step, uint64_t requests)
{
	if (step == STEP_END && !requests)
		return fail("%s holds no keys: a trace has one key a line", trace->name);
	return step == STEP_END ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Counts the keys, and writes them to @copy unless that is NULL. */
static int check(struct trace *trace, FILE *copy)
{
	struct slice key;
	enum step step;

	while ((step = next_key(trace, &key)) == STEP_GOT) {
		progress_show("reading", ++trace->requests, 0, "requests");
		if (copy && fprintf(copy, "%.*s\n", (int)key.len, key.data) < 0)
			break;
	}
	progress_clear();
	if (copy && (fflush(copy) || ferror(copy)))
		return fail("cannot copy %s to /tmp: %m: give the trace as a file", trace->name);
	return status_at_end(trace, step, trace->requests);
}

static int check_into_copy(struct trace *trace)
{
	FILE *copy = tmpfile();
	int status;

	if (!copy)
		return fail("cannot copy %s to /tmp: %m: give the trace as a file", trace->name);
	status = check(trace, copy);
	if (!status && dup2(fileno(copy), trace->input.fd) < 0)
		status = fail("%s: %m", trace->name);
	trace->start = 0;
	fclose(copy);
	return status;
}

int trace_open(struct trace *trace, const char *path, bool repeatedly)
{
	bool from_stdin = !strcmp(path, "-");

	*trace = (struct trace){
		.name = from_stdin ? "stdin" : path,
		.input.fd = from_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
	};
	if (trace->input.fd < 0)
		return fail("%s: %m", trace->name);
	trace->start = lseek(trace->input.fd, 0, SEEK_CUR);
	if (trace->start >= 0)
		return check(trace, NULL);
	return repeatedly ? check_into_copy(trace) : EXIT_SUCCESS;
}

void trace_close(struct trace *trace)
{
	if (trace->input.fd >= 0)
		close(trace->input.fd);
	input_release(&trace->input);
}

static int restart(struct trace *trace)
{
	if (trace->start < 0)
		return EXIT_SUCCESS;
	if (lseek(trace->input.fd, trace->start, SEEK_SET) < 0)
		return fail("%s: %m", trace->name);
	input_release(&trace->input);
	trace->input = (struct input){ .fd = trace->input.fd };
	trace->line = 0;
	trace->after_cr = false;
	return EXIT_SUCCESS;
}

/* A value that does not fit in @room is someone else's. TOUCH counts the access to it. */
static int request(struct kvcache *cache, struct slice key, struct slice value, char *room,
		   struct outcome *outcome)
{
	ssize_t len = kvcache_get(cache, key.data, key.len, room, value.len);
	int err;

	outcome->requests++;
	outcome->hits += len >= 0;
	if (len > (ssize_t)value.len) {
		struct kvcache_op touch = { .opcode = KVCACHE_OP_STAT, .flags = KVCACHE_F_TOUCH,
					    .key = kvcache_ptr(key.data), .key_len = key.len };
		struct kvcache_result result;

		len = kvcache_batch(cache, &touch, &result, 1, 0, NULL, 0, NULL);
	}
	if (len != -ENOENT)
		return len < 0 ? (int)len : 0;
	err = kvcache_set(cache, key.data, key.len, value.data, value.len, 0);
	outcome->refused += err == -ENOSPC;
	return err == -ENOSPC ? 0 : err;
}

int trace_play(struct trace *trace, struct kvcache *cache, size_t value_size, const char *label,
	       struct outcome *outcome)
{
	enum step step = STEP_FAILED;
	struct slice key;
	char *memory;
	int err = 0;

	*outcome = (struct outcome){};
	if (restart(trace))
		return EXIT_FAILURE;
	memory = malloc(2 * value_size + 1);
	if (!memory)
		return fail("out of memory: choose a smaller --value-size");
	memset(memory, FILLER, value_size);
	while (!err && !interrupted() && (step = next_key(trace, &key)) == STEP_GOT) {
		err = request(cache, key, (struct slice){ memory, value_size }, memory + value_size,
			      outcome);
		progress_show(label, outcome->requests, trace->requests, "requests");
	}
	free(memory);
	progress_clear();
	err = err ?: kvcache_stats(cache, &outcome->stats);
	if (err)
		return fail("%s: line %" PRIu64 ": %s", trace->name, trace->line,
			    kvcache_strerror(err));
	return status_at_end(trace, step, outcome->requests);
}
