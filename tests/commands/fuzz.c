// SPDX-License-Identifier: GPL-2.0-only
/* The sessions that the fuzzers run on, and the check that their output is whole replies. */
#include <assert.h>

#include "fake_kernel.h"
#include "fuzz.h"

#define MODES	8

static struct service *service_for(unsigned int mode)
{
	static const struct service_stats stats;
	static struct kvcache *databases[3];
	static const int wait_queues[3];
	struct service_config config = {
		.databases = databases,
		.database_count = 3,
		.password = slice_of(mode & 1 ? "a" : ""),
		.reply_max_bytes = 1 << 20,
		.pause_bytes = mode & 2 ? 16 : 0,
		.nonblocking = mode & 4,
		.wait_queues = wait_queues,
		.stats = &stats,
	};

	if (!databases[0]) {
		int err = kvcache_open(&databases[0], "/dev/null", O_RDWR);

		assert(!err);
		databases[2] = databases[0];
	}
	return service_new(&config);
}

struct session *fuzz_session_new(unsigned int mode)
{
	static struct service *services[MODES];

	fake_kernel_reset();
	mode %= MODES;
	if (!services[mode])
		services[mode] = service_for(mode);
	return session_new(services[mode]);
}

/* Rewrites the head of a RESP3 item as RESP2, and returns the items in each of its elements. */
static int as_resp2(char *type)
{
	bool is_map = *type == '%';

	if (is_map || *type == '~')
		*type = RESP_ARRAY;
	else if (*type == '=')
		*type = RESP_BULK;
	else if (*type == '_')
		*type = RESP_STATUS;
	return is_map ? 2 : 1;
}

size_t fuzz_take_replies(struct session *session)
{
	struct buffer *output = &session_output(session)->bytes;
	size_t replies = 0, owed = 0;

	for (size_t at = 0; at < output->len;) {
		int width = as_resp2(output->data + at);
		struct slice rest = { output->data + at, output->len - at };
		struct resp_item item;
		ssize_t len = resp_parse_item(rest, &item);

		assert(len > 0);
		if (item.type == RESP_ERROR || item.type == RESP_STATUS)
			assert(!memchr(item.text.data, '\n', item.text.len));
		if (owed)
			owed--;
		else
			replies++;
		if (item.type == RESP_ARRAY)
			owed += item.number * width;
		at += len;
	}
	assert(!owed);
	output->len = 0;
	return replies;
}
