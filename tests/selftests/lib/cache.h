/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ioctls, without libkvcache between a test and the module. A function that
 * returns long gives the ioctl's result or a negative errno value. The others
 * end the test if the call fails.
 */
#ifndef SELFTESTS_CACHE_H
#define SELFTESTS_CACHE_H

#include <errno.h>
#include <fcntl.h>
#include <linux/kvcache.h>
#include <string.h>
#include <unistd.h>

#include "guest.h"
#include "stamp.h"

#define DEVICE		"/dev/kvcache"
#define SYSFS		"/sys/class/misc/kvcache"
#define PARAMETERS	"/sys/module/kvcache/parameters"

#define FOUND		KVCACHE_R_FOUND
#define APPLIED		KVCACHE_R_APPLIED
#define ATOMIC		KVCACHE_BATCH_ATOMIC
#define NIL		"(nil)"

#define F(name)		KVCACHE_F_##name
#define TYPE(type)	((unsigned int)(type) << KVCACHE_TYPE_SHIFT)
#define KEY(string)	.key = address(string), .key_len = strlen(string)
#define VALUE(string)	.value = address(string), .value_len = strlen(string)
#define BYTES(at, len)	.value = address(at), .value_len = (len)
#define OPERAND(string)	.operand = address(string), .operand_len = strlen(string)
#define OP(name, ...)	((struct kvcache_op){ .opcode = KVCACHE_OP_##name, __VA_ARGS__ })
#define RUN(fd, ...)	run(fd, OP(__VA_ARGS__))

extern const char *const policies[9];
extern const char *const expiry_modes[4];

static inline uint64_t address(const void *pointer)
{
	return (uintptr_t)pointer;
}

/* The type that a result tells of, as the flags of an operation would name it. */
static inline unsigned int type_in(struct kvcache_result result)
{
	return result.flags & KVCACHE_TYPE_MASK;
}

long call(int fd, unsigned long request, void *argument);

long get(int fd, const char *key, void *buf, size_t buf_len);
long set(int fd, const char *key, const void *value, size_t len, int64_t ttl_ms);
void put(int fd, const char *key, const char *value);
/* Gives the value as text, or NIL. The eviction policy does not see this read. */
const char *value_of(int fd, const char *key);
int64_t ttl_of(int fd, const char *key);
bool exists(int fd, const char *key);

struct kvcache_batch batch_of(const struct kvcache_op *ops, struct kvcache_result *results,
			      unsigned int count, unsigned int flags);
/* Runs a batch. The values that it reads go to the buffer that returned() gives. */
long run_batch(int fd, const struct kvcache_op *ops, struct kvcache_result *results,
	       unsigned int count, unsigned int flags);
/* Runs one operation. Afterwards, returned() is the value that it read, as a string. */
struct kvcache_result run(int fd, struct kvcache_op op);
char *returned(void);

long delete_prefix(int fd, const char *prefix);
/* Takes the lease on @key, which must be free, and gives its token. */
uint64_t take_lease(int fd, const char *key, unsigned int lease_ms);
long unlease(int fd, const char *key, uint64_t token);
/* Stores "filled" with the lease's token. False if the lease had ended. */
bool fills(int fd, const char *key, uint64_t token);
int open_wait_queue(int fd);
long cancel_wait(int fd, int queue, uint64_t id);
long watch(int fd, const char *prefix, unsigned int kinds, unsigned int buf_len);

struct kvcache_stats stats(int fd);
/* The cache must hold no key now, and give back the memory of its keys soon. */
void check_all_is_freed(int fd);
/* Flushes the cache, which must give that memory back at once. */
void check_nothing_is_left(int fd);

/* Settings are written as for insmod: "maxmemory=1mb policy=allkeys-lru". */
struct kvcache_config config_of(const char *name, const char *settings);
long configure(int fd, const char *settings);
const char *setting(int fd, const char *name);
long create_cache(int fd, const char *name, const char *settings);
long destroy_cache(int fd, const char *name);

int open_cache(const char *path, int mode);
/*
 * Opens the default cache: empty, with no named cache beside it, a cap of 32mb,
 * the other defaults, and then @settings.
 */
int fresh_cache(const char *settings);
/* As fresh_cache(), and then scales the cap with scaled(). */
int scaled_cache(const char *settings);
/* Creates a named cache, and opens it. */
int new_tenant(int fd, const char *name, const char *settings);
/*
 * The caches give memory back in the background, and may still be at it when the process that
 * needed it has ended. Until they are done, the keys and the statistics go on changing.
 */
void wait_until_given(int fd);

#endif
