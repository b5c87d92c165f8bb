// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "cache.h"

#define RETURNED_MAX (1 * MB)

const char *const policies[] = {
	"noeviction", "allkeys-lru", "allkeys-lfu", "allkeys-random", "allkeys-adaptive",
	"volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl",
};

const char *const expiry_modes[] = { "periodic", "sampled", "timed", "lazy" };

long call(int fd, unsigned long request, void *argument)
{
	long result = ioctl(fd, request, argument);

	return result < 0 ? -errno : result;
}

long get(int fd, const char *key, void *buf, size_t buf_len)
{
	struct kvcache_get request = { KEY(key), .buf = address(buf), .buf_len = buf_len };

	return call(fd, KVCACHE_IOC_GET, &request);
}

long set(int fd, const char *key, const void *value, size_t len, int64_t ttl_ms)
{
	struct kvcache_set request = { KEY(key), BYTES(value, len), .ttl_ms = ttl_ms };

	return call(fd, KVCACHE_IOC_SET, &request);
}

void put(int fd, const char *key, const char *value)
{
	require(!set(fd, key, value, strlen(value), 0));
}

const char *value_of(int fd, const char *key)
{
	struct kvcache_result result = RUN(fd, GET, KEY(key), .flags = F(PEEK));

	require(!result.status);
	return result.flags & FOUND ? returned() : NIL;
}

int64_t ttl_of(int fd, const char *key)
{
	struct kvcache_result result = RUN(fd, STAT, KEY(key), .flags = F(PEEK));

	require(!result.status);
	return result.ttl_ms;
}

bool exists(int fd, const char *key)
{
	return ttl_of(fd, key) != KVCACHE_NO_KEY;
}

char *returned(void)
{
	static char bytes[RETURNED_MAX + 1];

	return bytes;
}

struct kvcache_batch batch_of(const struct kvcache_op *ops, struct kvcache_result *results,
			      unsigned int count, unsigned int flags)
{
	return (struct kvcache_batch){
		.ops = address(ops),
		.results = address(results),
		.buf = address(returned()),
		.buf_len = RETURNED_MAX,
		.count = count,
		.flags = flags,
		.op_size = sizeof(*ops),
		.result_size = sizeof(*results),
	};
}

long run_batch(int fd, const struct kvcache_op *ops, struct kvcache_result *results,
	       unsigned int count, unsigned int flags)
{
	struct kvcache_batch batch = batch_of(ops, results, count, flags);

	return call(fd, KVCACHE_IOC_BATCH, &batch);
}

struct kvcache_result run(int fd, struct kvcache_op op)
{
	struct kvcache_result result = {};

	require(run_batch(fd, &op, &result, 1, 0) == 1);
	require(!result.data_offset && result.data_len <= RETURNED_MAX);
	returned()[result.data_len] = '\0';
	return result;
}

long delete_prefix(int fd, const char *prefix)
{
	struct kvcache_delprefix request = {
		.prefix = address(prefix),
		.prefix_len = strlen(prefix),
	};

	return call(fd, KVCACHE_IOC_DELPREFIX, &request) ?: (long)request.deleted;
}

uint64_t take_lease(int fd, const char *key, unsigned int lease_ms)
{
	struct kvcache_lease lease = { KEY(key), .lease_ms = lease_ms };

	require(!call(fd, KVCACHE_IOC_LEASE, &lease) && lease.token);
	return lease.token;
}

long unlease(int fd, const char *key, uint64_t token)
{
	struct kvcache_lease lease = { KEY(key), .token = token };

	return call(fd, KVCACHE_IOC_UNLEASE, &lease);
}

bool fills(int fd, const char *key, uint64_t token)
{
	return RUN(fd, SET, KEY(key), VALUE("filled"), .flags = F(IF_LEASE),
		   .version = token).flags & APPLIED;
}

int open_wait_queue(int fd)
{
	long queue = call(fd, KVCACHE_IOC_WAIT_QUEUE, &(struct kvcache_wait_queue){});

	require(queue >= 0);
	return queue;
}

long cancel_wait(int fd, int queue, uint64_t id)
{
	struct kvcache_lease_async wait = {
		.id = id, .queue = queue, .flags = KVCACHE_LEASE_CANCEL,
	};

	return call(fd, KVCACHE_IOC_LEASE_ASYNC, &wait);
}

long watch(int fd, const char *prefix, unsigned int kinds, unsigned int buf_len)
{
	struct kvcache_watch request = {
		.prefix = address(prefix),
		.prefix_len = strlen(prefix),
		.kinds = kinds,
		.buf_len = buf_len,
		.flags = KVCACHE_WATCH_NONBLOCK,
	};

	return call(fd, KVCACHE_IOC_WATCH, &request);
}

struct kvcache_stats stats(int fd)
{
	struct kvcache_stats result = {};

	require(!call(fd, KVCACHE_IOC_STATS, &result));
	return result;
}

void check_all_is_freed(int fd)
{
	struct kvcache_stats empty = stats(fd);

	require(!empty.keys && !empty.expires && !empty.used_memory_payload);
	/* The cleanup worker frees the entries first, and then the pages that they leave empty. */
	require(eventually(!stats(fd).used_memory_pending));
	require(eventually(!stats(fd).used_memory_slack));
}

void check_nothing_is_left(int fd)
{
	require(!RUN(fd, FLUSH).status);
	require(!stats(fd).used_memory_pending && !stats(fd).used_memory_slack);
	check_all_is_freed(fd);
}

struct kvcache_config config_of(const char *name, const char *settings)
{
	static char pairs[KVCACHE_SETTINGS_MAX];
	struct kvcache_config config = {};
	size_t len = strlen(settings);

	require(len < sizeof(pairs));
	snprintf(config.name, sizeof(config.name), "%s", name);
	if (!len)
		return config;
	for (size_t i = 0; i <= len; i++)
		pairs[i] = strchr("= ", settings[i]) ? '\0' : settings[i];
	config.settings = address(pairs);
	config.settings_len = len + 1;
	return config;
}

long configure(int fd, const char *settings)
{
	struct kvcache_config config = config_of("", settings);

	return call(fd, KVCACHE_IOC_CONFIG_SET, &config);
}

const char *setting(int fd, const char *name)
{
	char pairs[KVCACHE_SETTINGS_MAX] = {};
	struct kvcache_config config = { address(pairs), sizeof(pairs) };
	long len = call(fd, KVCACHE_IOC_CONFIG_GET, &config);

	for (const char *at = pairs; at < pairs + len;) {
		const char *value = at + strlen(at) + 1;

		if (!strcmp(at, name))
			return text("%s", value);
		at = value + strlen(value) + 1;
	}
	die("CONFIG_GET gave %ld, and nothing named %s", len, name);
}

long create_cache(int fd, const char *name, const char *settings)
{
	struct kvcache_config config = config_of(name, settings);

	return call(fd, KVCACHE_IOC_CREATE, &config);
}

long destroy_cache(int fd, const char *name)
{
	struct kvcache_config config = config_of(name, "");

	return call(fd, KVCACHE_IOC_DESTROY, &config);
}

int open_cache(const char *path, int mode)
{
	int fd = open(path, mode);

	if (fd < 0)
		die("cannot open %s", path);
	return fd;
}

static void destroy_named_caches(int fd)
{
	glob_t found;

	if (glob(DEVICE "-*", 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		require(eventually(!destroy_cache(fd, found.gl_pathv[i] + strlen(DEVICE "-"))));
	globfree(&found);
}

int fresh_cache(const char *settings)
{
	int fd = open_cache(DEVICE, O_RDWR);

	destroy_named_caches(fd);
	require(!RUN(fd, FLUSH).status);
	require(!configure(fd, "maxmemory=32mb policy=noeviction samples=5 hz=10 expiry=periodic"));
	require(!configure(fd, "lfu_log_factor=10 lfu_decay_time=1 lazyfree_lazy_expire=no"));
	require(!*settings || !configure(fd, settings));
	require(!call(fd, KVCACHE_IOC_RESET_STATS, NULL));
	return fd;
}

int scaled_cache(const char *settings)
{
	int fd = fresh_cache(settings);

	require(!configure(fd, text("maxmemory=%d", scaled((int)stats(fd).maxmemory))));
	return fd;
}

int new_tenant(int fd, const char *name, const char *settings)
{
	require(!create_cache(fd, name, settings));
	return open_cache(text(DEVICE "-%s", name), O_RDWR);
}

/* No cache can be created while memory is being given back. */
void wait_until_given(int fd)
{
	require(!create_cache(fd, "waiter", "") && !destroy_cache(fd, "waiter"));
}
