// SPDX-License-Identifier: MIT
/* Errors in words: the cause, then the next step. */
#include <string.h>

#include "internal.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

static const char *const request_errors[] = {
	[E2BIG] = "too many operations, keys or settings for one request or transaction: split it",
	[EAGAIN] = "another writer has changed a key of the transaction: run all of it again",
	[EBADF] = "the cache was not opened for this kind of access: it needs read and write permission on the device",
	[EBUSY] = "contention: other writers kept changing the keys, so try again; or the cache to destroy is open: stop the programs that use it, which `fuser` lists",
	[ECANCELED] = "a check earlier in the batch did not hold: read the key again and retry",
	[EDOM] = "the value is not a 64-bit decimal integer: set it to one, or delete the key",
	[EEXIST] = "that key or cache exists already: remove it or choose another name",
	[EFAULT] = "a buffer is outside the program's memory: check the pointers and lengths",
	[EFBIG] = "the value is longer than 64 MiB: store it in pieces",
	[EINPROGRESS] = "another caller holds the key's lease: ask again when the wait queue gives this id",
	[EINTR] = "a signal interrupted the request: try again",
	[EINVAL] = "an argument is invalid: check the flags, names, sizes, prefix and settings against libkvcache(3)",
	[ENAMETOOLONG] = "too long: keep a key or prefix to 4096 bytes, a pattern to 1024 and a cache's name to 32",
	[ENOBUFS] = "the buffer is too small: retry with the size that was reported",
	[ENODEV] = "no such cache: load the module with `modprobe kvcache`; `kvctl list` shows the caches that exist",
	[ENOENT] = "no such key or setting: check the name; a key may have expired or been evicted",
	[ENOLCK] = "the cache has 4096 leases out: retry when some have ended",
	[ENOMEM] = "the host is out of memory: free some and retry",
	[ENOSPC] = "the cache is full and can evict nothing: delete keys, raise maxmemory or choose a maxmemory-policy that evicts",
	[ENOTTY] = "this handle does not take that request: create and destroy caches through /dev/kvcache, keep leases, events, copies and settings out of transactions, and check that the module is up to date",
	[ENXIO] = "the cache has no change counters yet: call kvcache_keep_copies(), or KVCACHE_IOC_CHANGES, first",
	[EOPNOTSUPP] = "the eviction policy does not record this: choose another maxmemory-policy",
	[EOVERFLOW] = "the sum does not fit in 64 bits: reset the counter",
	[EPERM] = "this needs CAP_SYS_ADMIN: run it as root on the host",
	[EPROTOTYPE] = "the key holds another type of value, such as a hash or a list: use that type's commands, in kvctl or through the gateway, or delete the key",
	[ERANGE] = "the TTL or time limit is negative or too large: give a shorter, positive one",
	[ESTALE] = "the key was written or the lease ended meanwhile: read the key again",
	[ETIME] = "the transaction stayed open past its time limit, and nothing took effect: do less in it, or give a longer limit",
	[ETIMEDOUT] = "the lease's holder has not filled the key yet: wait longer or compute the value yourself",
	[EUSERS] = "the limit on named caches (32), a cache's watchers (64) or waits for leases (16384 a queue, 65536 a cache) is reached: end one first",
};

#define NO_DEVICE "is not a kvcache device: give /dev/kvcache or /dev/kvcache-NAME"

static const char *const open_errors[] = {
	[EACCES] = "permission denied: join the group that owns the device, or ask root to change its mode",
	[EINVAL] = "bad flags: open it with O_RDONLY, O_WRONLY or O_RDWR",
	[EISDIR] = NO_DEVICE,
	[ENODEV] = "does not exist, or has no cache behind it: load the module with `modprobe kvcache`; make a named cache with `kvctl create`; give a container the device",
	[ENOTTY] = NO_DEVICE,
	[EPERM] = "not permitted: allow the device in the container's or the service's device policy",
};

static const char *describe(const char *const *texts, size_t count, int error)
{
	unsigned int code = error < 0 ? 0U - (unsigned int)error : (unsigned int)error;

	return code < count && texts[code] ? texts[code] : strerror((int)code);
}

const char *kvcache_strerror(int error)
{
	return describe(request_errors, ARRAY_SIZE(request_errors), error);
}

const char *kvcache_open_strerror(int error)
{
	return describe(open_errors, ARRAY_SIZE(open_errors), error);
}
