// SPDX-License-Identifier: GPL-2.0-only
/* What each opcode does, as uapi/kvcache.h describes it. */
#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <sys/param.h>

#include "fake_kernel.h"
#include "fake_ops.h"
#include "resp/number.h"
#include "tests/selftests/lib/contract.h"

#define LARGE_VALUE_BYTES	(300 << 10)
/* What FREQ gives, since no access is counted. It is the counter of a new key. */
#define FREQUENCY		5

/* One operation while it runs. */
struct step {
	struct fake_cache *cache;
	const struct kvcache_op *op;
	struct fake_output *output;
	struct slice key;
	struct entry *entry;	/* the key's, or NULL; stale once the operation has written */
	struct kvcache_result result;
};

char *bytes_at(uint64_t address, size_t len)
{
	char *bytes = (char *)(uintptr_t)address;

	assert(!len || (bytes && !__asan_region_is_poisoned(bytes, len)));
	return bytes;
}

struct slice slice_at(uint64_t address, size_t len)
{
	return (struct slice){ len ? bytes_at(address, len) : "", len };
}

bool fake_lease_stands(struct fake_cache *cache, struct slice key, uint64_t token)
{
	const struct entry *lease = store_find(&cache->leases, key);

	return lease && lease->version == token;
}

static struct slice entry_value(const struct entry *entry)
{
	return entry ? blob_slice(entry->value) : slice_of("");
}

static int64_t entry_deadline(const struct entry *entry)
{
	return entry ? entry->deadline_ms : KVCACHE_NO_DEADLINE;
}

static int64_t entry_expire_at(const struct entry *entry)
{
	return entry ? entry->deadline_ms : KVCACHE_NO_KEY;
}

static uint64_t entry_version(const struct entry *entry)
{
	return entry ? entry->version : 0;
}

static bool is_past(int64_t deadline_ms)
{
	return deadline_ms != KVCACHE_NO_DEADLINE && deadline_ms <= FAKE_NOW_MS;
}

static int mark_applied(struct step *step)
{
	step->result.flags |= KVCACHE_R_APPLIED;
	return 0;
}

static int return_bytes(struct step *step, struct slice bytes)
{
	struct fake_output *output = step->output;
	uint64_t offset = output->used;

	step->result.data_offset = offset;
	step->result.data_len = bytes.len;
	output->used += bytes.len;
	if (output->used > output->size)
		return output->measure ? 0 : -ENOBUFS;
	if (bytes.len)
		memcpy(bytes_at(output->address + offset, bytes.len), bytes.data, bytes.len);
	return 0;
}

static int op_get(struct step *step)
{
	return step->entry ? return_bytes(step, entry_value(step->entry)) : 0;
}

static int op_getrange(struct step *step)
{
	struct slice value = entry_value(step->entry);
	int64_t first = step->op->number, last = step->op->end, len = value.len;

	/* Cut to the value, a reversed range before its start would become the first byte. */
	if (last < first && first < 0)
		return 0;
	if (first < 0)
		first = MAX(len + first, 0);
	if (last < 0)
		last = MAX(len + last, 0);
	if (first > last || first >= len)
		return 0;
	value.len = MIN(last, len - 1) + 1;
	return return_bytes(step, slice_from(value, first));
}

static int op_stat(struct step *step __attribute__((unused)))
{
	return 0;
}

static int op_idletime(struct step *step)
{
	return step->entry && step->cache->lfu ? -EOPNOTSUPP : 0;
}

static int op_freq(struct step *step)
{
	if (!step->entry)
		return 0;
	step->result.number = FREQUENCY;
	return step->cache->lfu ? 0 : -EOPNOTSUPP;
}

static int op_usage(struct step *step)
{
	if (step->entry)
		step->result.number = sizeof(*step->entry) + step->key.len +
				      step->entry->value->len;
	return 0;
}

static int op_randomkey(struct step *step)
{
	const struct store *keys = &step->cache->keys;
	const struct entry *entry;

	if (!keys->count)
		return 0;
	entry = &keys->entries[step->cache->last_version % keys->count];
	step->result.flags |= KVCACHE_R_FOUND;
	return return_bytes(step, blob_slice(entry->key));
}

static int op_count(struct step *step)
{
	step->result.number = step->cache->keys.count;
	return 0;
}

static int op_deadline(struct step *step)
{
	step->result.number = entry_deadline(step->entry);
	return 0;
}

/* For SET, DEL and CHECK, which take one of these flags at most. */
static bool condition_holds(const struct step *step)
{
	const struct kvcache_op *op = step->op;

	if (op->flags & (KVCACHE_F_NX | KVCACHE_F_XX))
		return op->flags & (step->entry ? KVCACHE_F_XX : KVCACHE_F_NX);
	if (op->flags & KVCACHE_F_IF_EQUAL)
		return step->entry && slice_equal(entry_value(step->entry),
						  slice_at(op->operand, op->operand_len));
	if (op->flags & KVCACHE_F_IF_LEASE)
		return fake_lease_stands(step->cache, step->key, op->version);
	if (op->flags & KVCACHE_F_IF_VERSION || op->opcode == KVCACHE_OP_CHECK)
		return op->version == entry_version(step->entry);
	return true;
}

static int op_check(struct step *step)
{
	const struct kvcache_op *op = step->op;

	if (op->flags && key_is(step->key, KEY_WATCH_FAILS))
		return 0;
	if (op->flags & KVCACHE_F_IF_DEADLINE && op->time_ms != entry_deadline(step->entry))
		return 0;
	if (op->flags & KVCACHE_F_EXPIRE_AT && op->time_ms != entry_expire_at(step->entry))
		return 0;
	return condition_holds(step) ? mark_applied(step) : 0;
}

static void void_lease(struct step *step, struct slice key)
{
	store_remove(&step->cache->leases, key);
}

static bool has_room(struct fake_cache *cache, struct slice key, size_t value_len)
{
	const struct entry *old = store_find(&cache->keys, key);
	size_t others_bytes = cache->keys.used_bytes - (old ? key.len + old->value->len : 0);

	return (old || cache->keys.count < STORE_KEYS_MAX) && !key_is(key, KEY_FULL) &&
	       others_bytes + key.len + value_len <= cache->max_bytes;
}

/* Takes over the reference to @value. The caller has checked for room. */
static void put_value(struct fake_cache *cache, struct slice key, struct blob *value,
		      int64_t deadline_ms)
{
	store_remove(&cache->leases, key);
	store_put(&cache->keys, key, value, ++cache->last_version)->deadline_ms = deadline_ms;
}

static int remove_key(struct step *step)
{
	void_lease(step, step->key);
	store_remove(&step->cache->keys, step->key);
	return mark_applied(step);
}

static int write_value(struct step *step, struct slice value, int64_t deadline_ms)
{
	struct blob *blob;

	if (is_past(deadline_ms))
		return remove_key(step);
	if (!has_room(step->cache, step->key, value.len))
		return -ENOSPC;
	blob = blob_of(value);
	blob->type = step->op->flags & KVCACHE_TYPE_MASK;
	put_value(step->cache, step->key, blob, deadline_ms);
	return mark_applied(step);
}

/* The deadline that the flags name. A negative one becomes 0, so as not to pass for "none". */
static int get_deadline(const struct kvcache_op *op, int64_t *deadline_ms)
{
	int64_t base_ms = op->flags & KVCACHE_F_TTL ? FAKE_NOW_MS : 0;

	*deadline_ms = KVCACHE_NO_DEADLINE;
	if (!(op->flags & (KVCACHE_F_TTL | KVCACHE_F_EXPIRE_AT)))
		return 0;
	if (op->time_ms > INT64_MAX - base_ms ||
	    (op->time_ms <= 0 && op->opcode != KVCACHE_OP_EXPIRE))
		return -ERANGE;
	*deadline_ms = MAX(base_ms + op->time_ms, 0);
	return 0;
}

/* Above a lowered cap, whatever might store a value is refused, even if its condition fails. */
static int check_cap(const struct step *step)
{
	return step->cache->keys.used_bytes > step->cache->max_bytes ? -ENOSPC : 0;
}

static int get_if_asked(struct step *step)
{
	return step->op->flags & KVCACHE_F_GET ? op_get(step) : 0;
}

static int op_set(struct step *step)
{
	const struct kvcache_op *op = step->op;
	int64_t deadline_ms;
	int err = get_deadline(op, &deadline_ms) ?: check_cap(step) ?: get_if_asked(step);

	if (err)
		return err;
	if (op->flags & KVCACHE_F_KEEP_TTL)
		deadline_ms = entry_deadline(step->entry);
	if (condition_holds(step))
		return write_value(step, slice_at(op->value, op->value_len), deadline_ms);
	if (!(op->flags & KVCACHE_F_IF_LEASE))
		void_lease(step, step->key);
	return 0;
}

static int op_del(struct step *step)
{
	int err = get_if_asked(step);

	if (err)
		return err;
	void_lease(step, step->key);
	return step->entry && condition_holds(step) ? remove_key(step) : 0;
}

static bool expire_applies(uint32_t flags, int64_t old_ms, int64_t new_ms)
{
	uint32_t refused = KVCACHE_F_NX;

	if (old_ms == KVCACHE_NO_DEADLINE)
		refused = KVCACHE_F_XX | KVCACHE_F_PERSIST;
	/* Without its sign, KVCACHE_NO_DEADLINE is later than any deadline. */
	if ((uint64_t)new_ms <= (uint64_t)old_ms)
		refused |= KVCACHE_F_GT;
	if ((uint64_t)new_ms >= (uint64_t)old_ms)
		refused |= KVCACHE_F_LT;
	return !(flags & refused);
}

static int op_expire(struct step *step)
{
	int64_t deadline_ms;
	int err = get_deadline(step->op, &deadline_ms) ?: get_if_asked(step);

	if (err)
		return err;
	if (is_past(deadline_ms))
		void_lease(step, step->key);
	if (!step->entry || !expire_applies(step->op->flags, step->entry->deadline_ms, deadline_ms))
		return 0;
	step->entry->deadline_ms = deadline_ms;
	return is_past(deadline_ms) ? remove_key(step) : mark_applied(step);
}

static int op_incr(struct step *step)
{
	char text[sizeof("-9223372036854775808")];
	int64_t deadline_ms, sum = 0;
	int err = get_deadline(step->op, &deadline_ms) ?: check_cap(step);

	if (err)
		return err;
	if (step->entry && !slice_to_int(entry_value(step->entry), &sum))
		return -EDOM;
	if (__builtin_add_overflow(sum, step->op->number, &sum))
		return -EOVERFLOW;
	step->result.number = sum;
	snprintf(text, sizeof(text), "%" PRId64, sum);
	if (step->entry)
		deadline_ms = step->entry->deadline_ms;
	return write_value(step, slice_of(text), deadline_ms);
}

static int write_at(struct step *step, uint64_t offset)
{
	struct slice old = entry_value(step->entry);
	struct slice part = slice_at(step->op->value, step->op->value_len);
	uint64_t len = MAX(step->op->flags & KVCACHE_F_TRUNCATE ? 0 : old.len, offset + part.len);
	struct blob *value;

	if (len > KVCACHE_VALUE_MAX)
		return -EFBIG;
	if (!has_room(step->cache, step->key, len))
		return -ENOSPC;
	value = blob_new(len);
	value->type = step->op->flags & KVCACHE_TYPE_MASK;
	memcpy(value->bytes, old.data, MIN(old.len, len));
	memcpy(value->bytes + offset, part.data, part.len);
	put_value(step->cache, step->key, value, entry_deadline(step->entry));
	return mark_applied(step);
}

static int op_append(struct step *step)
{
	return check_cap(step) ?: write_at(step, entry_value(step->entry).len);
}

static int op_setrange(struct step *step)
{
	bool writes = step->op->value_len || step->op->flags & KVCACHE_F_TRUNCATE;

	return check_cap(step) ?: writes ? write_at(step, step->op->number) : 0;
}

/* A RENAME is a COPY and a DEL, so it too needs room for a second key. */
static int op_copy_or_rename(struct step *step)
{
	struct slice target = slice_at(step->op->operand, step->op->operand_len);
	const struct entry *source = step->entry;

	if (!source || (step->op->flags & KVCACHE_F_NX && store_find(&step->cache->keys, target)))
		return 0;
	if (slice_equal(step->key, target))
		return mark_applied(step);
	if (!has_room(step->cache, target, source->value->len))
		return -ENOSPC;
	put_value(step->cache, target, blob_get(source->value), source->deadline_ms);
	return step->op->opcode == KVCACHE_OP_RENAME ? remove_key(step) : mark_applied(step);
}

static int op_flush(struct step *step)
{
	store_clear(&step->cache->keys);
	store_clear(&step->cache->leases);
	return mark_applied(step);
}

static int (*const operations[LAST_OPCODE + 1])(struct step *step) = {
	[KVCACHE_OP_GET] = op_get,
	[KVCACHE_OP_GETRANGE] = op_getrange,
	[KVCACHE_OP_STAT] = op_stat,
	[KVCACHE_OP_IDLETIME] = op_idletime,
	[KVCACHE_OP_FREQ] = op_freq,
	[KVCACHE_OP_USAGE] = op_usage,
	[KVCACHE_OP_RANDOMKEY] = op_randomkey,
	[KVCACHE_OP_COUNT] = op_count,
	[KVCACHE_OP_CHECK] = op_check,
	[KVCACHE_OP_SET] = op_set,
	[KVCACHE_OP_DEL] = op_del,
	[KVCACHE_OP_EXPIRE] = op_expire,
	[KVCACHE_OP_INCR] = op_incr,
	[KVCACHE_OP_APPEND] = op_append,
	[KVCACHE_OP_SETRANGE] = op_setrange,
	[KVCACHE_OP_RENAME] = op_copy_or_rename,
	[KVCACHE_OP_COPY] = op_copy_or_rename,
	[KVCACHE_OP_FLUSH] = op_flush,
	[KVCACHE_OP_DEADLINE] = op_deadline,
};

static unsigned int nonzero_fields(const struct kvcache_op *op)
{
	return (op->key || op->key_len ? USES_KEY : 0) |
	       (op->value || op->value_len ? USES_VALUE : 0) |
	       (op->operand || op->operand_len ? USES_OPERAND : 0) |
	       (op->time_ms ? USES_TIME : 0) | (op->number ? USES_NUMBER : 0) |
	       (op->end ? USES_END : 0) | (op->version ? USES_VERSION : 0);
}

int fake_op_check(const struct kvcache_op *op)
{
	bool operand_is_key = !(op->flags & KVCACHE_F_IF_EQUAL);

	/* The kernel would answer EINVAL, which no client's input should be able to cause. */
	assert(op->opcode >= FIRST_OPCODE && op->opcode <= LAST_OPCODE && !op->reserved);
	assert(flags_are_valid(op->opcode, op->flags));
	assert(!(nonzero_fields(op) & ~fields_used(op->opcode, op->flags)));
	assert(op->opcode != KVCACHE_OP_SETRANGE || op->number >= 0);
	bytes_at(op->key, op->key_len);
	bytes_at(op->value, op->value_len);
	bytes_at(op->operand, op->operand_len);
	if (op->key_len > KVCACHE_KEY_MAX || (operand_is_key && op->operand_len > KVCACHE_KEY_MAX))
		return -ENAMETOOLONG;
	return MAX(op->value_len, op->operand_len) > KVCACHE_VALUE_MAX ? -EFBIG : 0;
}

/* All such keys share one blob, which is never freed. */
static void create_large_value(struct fake_cache *cache, struct slice key)
{
	static struct blob *large;

	if (!large) {
		large = blob_new(LARGE_VALUE_BYTES);
		memset(large->bytes, '7', large->len);
	}
	if (!store_find(&cache->keys, key) && has_room(cache, key, large->len))
		put_value(cache, key, blob_get(large), KVCACHE_NO_DEADLINE);
}

static struct entry *find_entry(const struct step *step)
{
	bool takes_key = contracts[step->op->opcode].fields & USES_KEY;

	return takes_key ? store_find(&step->cache->keys, step->key) : NULL;
}

static int check_type(const struct step *step)
{
	const struct kvcache_op *op = step->op;

	if (!step->entry || !uses_old_value(op) || op->flags & KVCACHE_F_ANY_TYPE)
		return 0;
	return (op->flags & KVCACHE_TYPE_MASK) == step->entry->value->type ? 0 : -EPROTOTYPE;
}

static void describe_key(struct kvcache_result *result, const struct entry *entry)
{
	int64_t expire_at_ms = entry_expire_at(entry);

	result->flags |= entry ? entry->value->type : 0;
	result->value_len = entry_value(entry).len;
	result->version = entry_version(entry);
	result->expire_at_ms = expire_at_ms;
	result->ttl_ms = expire_at_ms < 0 ? expire_at_ms : expire_at_ms - FAKE_NOW_MS;
}

static void make_extreme(struct kvcache_result *result)
{
	result->number = INT64_MIN;
	result->version = UINT64_MAX;
	result->ttl_ms = INT64_MAX;
	result->expire_at_ms = INT64_MAX;
}

struct kvcache_result fake_op_run(struct fake_cache *cache, const struct kvcache_op *op,
				  struct fake_output *output)
{
	struct step step = { cache, op, output, .key = slice_at(op->key, op->key_len) };
	int err;

	if (key_is(step.key, KEY_ERROR) && op->opcode > KVCACHE_OP_CHECK)
		return (struct kvcache_result){ .status = -EDOM };
	if (key_is(step.key, KEY_LARGE))
		create_large_value(cache, step.key);
	step.entry = find_entry(&step);
	step.result.flags = step.entry ? KVCACHE_R_FOUND : 0;
	err = check_type(&step) ?: operations[op->opcode](&step);
	if (err && err != -ENOBUFS)
		output->used -= step.result.data_len;
	if (err)
		return (struct kvcache_result){ .status = err };
	describe_key(&step.result, find_entry(&step));
	if (key_is(step.key, KEY_EXTREME))
		make_extreme(&step.result);
	return step.result;
}
