// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the place of ioctl() in the fuzzers. It holds no keys. It reads every byte
 * that a request points to, so that ASan sees a stale pointer, and it picks one of
 * the answers that the kernel might give by the first byte of the key.
 */
#include <assert.h>
#include <errno.h>
#include <linux/kvcache.h>
#include <sanitizer/asan_interface.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define LARGE_VALUE_BYTES	(300 << 10)
#define TXN_FD			1000

/* Whether a transaction is open, and whether its commit is to fail with EAGAIN. */
static bool txn_open, txn_conflicts;

static char *bytes_at(uint64_t address, size_t len)
{
	char *bytes = (char *)(uintptr_t)address;

	assert(!len || (bytes && !__asan_region_is_poisoned(bytes, len)));
	return bytes;
}

static char first_byte(uint64_t address, size_t len)
{
	return len ? *bytes_at(address, len) : 0;
}

static struct kvcache_result answer(const struct kvcache_op *op)
{
	bool returns_bytes = op->opcode <= KVCACHE_OP_GETRANGE || op->flags & KVCACHE_F_GET;
	char kind = first_byte(op->key, op->key_len);
	uint32_t len = kind == 'L' ? LARGE_VALUE_BYTES : 2;

	bytes_at(op->value, op->value_len);
	bytes_at(op->operand, op->operand_len);
	if (kind == 'E' && op->opcode > KVCACHE_OP_CHECK)
		return (struct kvcache_result){ .status = -EDOM };
	if (kind == 'W' && op->opcode == KVCACHE_OP_CHECK && op->flags)
		return (struct kvcache_result){ 0 };
	if (kind == 'M')
		return (struct kvcache_result){ .flags = KVCACHE_R_APPLIED };
	return (struct kvcache_result){
		.flags = KVCACHE_R_FOUND | KVCACHE_R_APPLIED,
		.data_len = returns_bytes ? len : 0,
		.value_len = len,
		.number = INT64_MIN,
		.version = UINT64_MAX,
		.ttl_ms = INT64_MAX,
		.expire_at_ms = INT64_MAX,
	};
}

static int batch(struct kvcache_batch *arg, bool in_txn)
{
	const struct kvcache_op *ops = (void *)bytes_at(arg->ops, arg->count * sizeof(*ops));
	struct kvcache_result *results = (void *)bytes_at(arg->results,
							  arg->count * sizeof(*results));
	bool atomic = arg->flags && !txn_open;
	uint64_t used = 0;

	assert(arg->count && arg->count <= (in_txn ? KVCACHE_TXN_BATCH_MAX : KVCACHE_BATCH_MAX));
	txn_open |= in_txn && !arg->flags;
	for (uint32_t i = 0; i < arg->count; i++) {
		if (ops[i].opcode == KVCACHE_OP_CHECK)
			assert((atomic || in_txn) && ops[i].number >= 0 &&
			       ops[i].number < arg->count - i);
		if (atomic && first_byte(ops[i].key, ops[i].key_len) == 'F' && ops[i].value_len)
			return -ENOSPC;
		txn_conflicts |= txn_open && first_byte(ops[i].key, ops[i].key_len) == 'C';
		results[i] = answer(&ops[i]);
		results[i].data_offset = used;
		used += results[i].data_len;
		if (used > arg->buf_len && !atomic && i)
			return (int)i;
		if (used > arg->buf_len && !atomic)
			break;
	}
	if (used > arg->buf_len) {
		arg->buf_needed = used;
		return -ENOBUFS;
	}
	if (used)
		memset(bytes_at(arg->buf, used), '7', used);
	return (int)arg->count;
}

static int scan(struct kvcache_scan *arg)
{
	static const char keys[] = "\2\0\0\0\r\n\0\0\0\0\2\0\0\0\r\n";

	assert(arg->count && arg->pattern_len <= KVCACHE_PATTERN_MAX);
	bytes_at(arg->pattern, arg->pattern_len);
	arg->buf_used = sizeof(keys) - 1;
	memcpy(bytes_at(arg->buf, arg->buf_len), keys, arg->buf_used);
	arg->cursor = !arg->cursor;
	return 3;
}

static int lease(struct kvcache_lease *arg)
{
	char kind = first_byte(arg->key, arg->key_len);
	uint32_t len = kind == 'L' ? LARGE_VALUE_BYTES : 2;

	if (kind == 'E')
		return -ETIMEDOUT;
	arg->token = kind == 'M';
	if (len <= arg->buf_len)
		memset(bytes_at(arg->buf, len), '7', len);
	return arg->token ? 0 : (int)len;
}

/* A wait is over at once: the next request for the key gets the lease. */
static int lease_async(struct kvcache_lease_async *arg)
{
	struct kvcache_lease plain = { arg->key, arg->buf, 0, arg->key_len, arg->buf_len, 0, 0 };
	static bool queued, waited;
	int result;

	if (arg->flags & KVCACHE_LEASE_CANCEL) {
		assert(queued);
		queued = false;
		return 0;
	}
	assert(!queued);
	result = lease(&plain);
	arg->token = plain.token;
	if (result != -ETIMEDOUT)
		return result;
	waited = !waited;
	queued = waited;
	arg->token = 1;
	return queued ? -EINPROGRESS : 0;
}

static int config_get(const struct kvcache_config *arg)
{
	static const char settings[] = "hz\0001\0maxmemory\0002\0expiry\0lazy";

	memcpy(bytes_at(arg->settings, arg->settings_len), settings, sizeof(settings));
	return sizeof(settings);
}

static int config_set(struct kvcache_config *arg)
{
	if (first_byte(arg->settings, arg->settings_len) != 'h')
		return 0;
	strcpy(arg->cause, "no\r\n");
	return -EINVAL;
}

/* Every other attempt that meets a conflict wins, so that its caller ends. */
static int end_txn(unsigned long number)
{
	static bool lost_last;
	bool lost = txn_conflicts && number != KVCACHE_IOC_ABORT && !lost_last;

	lost_last = lost;
	txn_open = number == KVCACHE_IOC_VALIDATE && !lost;
	txn_conflicts = false;
	return lost ? -EAGAIN : 0;
}

static int request(int fd, unsigned long number, void *arg)
{
	/* No command may leave a transaction open, or go round it while it is. */
	assert(fd == TXN_FD || !txn_open);
	switch (number) {
	case KVCACHE_IOC_FEATURES:
		((struct kvcache_features *)arg)->features = UINT64_MAX;
		return 0;
	case KVCACHE_IOC_BEGIN:
		return TXN_FD;
	case KVCACHE_IOC_COMMIT:
	case KVCACHE_IOC_VALIDATE:
	case KVCACHE_IOC_ABORT:
		return end_txn(number);
	case KVCACHE_IOC_BATCH:
		return batch(arg, fd == TXN_FD);
	case KVCACHE_IOC_SCAN:
		return scan(arg);
	case KVCACHE_IOC_LEASE:
		return lease(arg);
	case KVCACHE_IOC_LEASE_ASYNC:
		return lease_async(arg);
	case KVCACHE_IOC_CONFIG_GET:
		return config_get(arg);
	case KVCACHE_IOC_CONFIG_SET:
		return config_set(arg);
	case KVCACHE_IOC_STATS:
		memset(arg, 0xff, sizeof(struct kvcache_stats));
		return 0;
	default:
		return 0;
	}
}

int __wrap_ioctl(int fd, unsigned long number, void *arg)
{
	int result = request(fd, number, arg);

	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}
