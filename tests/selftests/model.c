// SPDX-License-Identifier: GPL-2.0-only
/*
 * Values against a model of plain buffers, with lengths and offsets near the edges of pages.
 *
 * Each plan_*() function adds an operation to the next batch, applies it to the model, and
 * notes the result that it must have. run_plan() runs the batch and compares.
 */
#include "lib/harness.h"
#include "lib/txn.h"
#include "lib/writes.h"

#define LEN_MAX		(18 * MB)
#define RANDOM_LEN_MAX	(3 * MB)
#define RANGE_MAX	(68 * KB)
#define OPS_MAX		12

static struct model {
	const char *key;
	char *bytes;
	size_t len;
	bool exists;
	bool has_ttl;
	unsigned int type;
} models[] = { { "a" }, { "b" }, { "c" } };

static struct {
	struct kvcache_op ops[OPS_MAX];
	/* The key of each operation, as that leaves it. */
	struct model after[OPS_MAX];
	unsigned int count;
	char data[OPS_MAX * RANGE_MAX];
	size_t data_len;
} plan;

/* What is written comes from a random place in these bytes. */
static char *noise;
static char *fetched;
static unsigned int batches;

static int start_model(size_t len_max)
{
	noise = map_private(len_max + PAGE);
	stamp(noise, len_max + PAGE, "noise", 1);
	fetched = map_private(LEN_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		models[i].bytes = map_private(LEN_MAX);
	return fresh_cache("maxmemory=100mb");
}

static void add_to_plan(const struct model *model, struct kvcache_op op)
{
	require(plan.count < OPS_MAX);
	plan.ops[plan.count] = op;
	plan.after[plan.count++] = *model;
}

/* Writes @len bytes of noise at @offset, and gives those bytes. */
static const char *write_model(struct model *model, size_t offset, size_t len)
{
	const char *bytes = noise + random_below(PAGE);

	if (offset > model->len)
		memset(model->bytes + model->len, 0, offset - model->len);
	memcpy(model->bytes + offset, bytes, len);
	if (offset + len > model->len)
		model->len = offset + len;
	model->exists = true;
	return bytes;
}

static void clear_model(struct model *model)
{
	*model = (struct model){ model->key, model->bytes };
}

static void plan_set(struct model *model, size_t len, unsigned int type)
{
	const char *bytes;

	clear_model(model);
	bytes = write_model(model, 0, len);
	model->type = type;
	add_to_plan(model, OP(SET, KEY(model->key), BYTES(bytes, len), .flags = type));
}

/* APPEND takes only strings. */
static void plan_append(struct model *model, size_t len)
{
	size_t offset = model->len;
	const char *bytes = write_model(model, offset, len);

	if (model->type)
		add_to_plan(model, OP(SETRANGE, KEY(model->key), BYTES(bytes, len),
				      .number = offset, .flags = model->type));
	else
		add_to_plan(model, OP(APPEND, KEY(model->key), BYTES(bytes, len)));
}

static void plan_setrange(struct model *model, size_t offset, size_t len)
{
	const char *bytes = len ? write_model(model, offset, len) : noise;

	add_to_plan(model, OP(SETRANGE, KEY(model->key), BYTES(bytes, len), .number = offset,
			      .flags = model->type));
}

static void plan_truncate(struct model *model, size_t offset, size_t len)
{
	const char *bytes = write_model(model, offset, len);

	model->len = offset + len;
	add_to_plan(model, OP(SETRANGE, KEY(model->key), BYTES(bytes, len), .number = offset,
			      .flags = model->type | F(TRUNCATE)));
}

static void plan_getrange(struct model *model, size_t offset, size_t len)
{
	if (offset < model->len) {
		size_t found = offset + len > model->len ? model->len - offset : len;

		memcpy(plan.data + plan.data_len, model->bytes + offset, found);
		plan.data_len += found;
	}
	add_to_plan(model, OP(GETRANGE, KEY(model->key), .number = offset, .end = offset + len - 1,
			      .flags = model->type));
}

static void copy_model(const struct model *from, struct model *to)
{
	if (!from->exists)
		return;
	memcpy(to->bytes, from->bytes, from->len);
	*to = (struct model){ to->key, to->bytes, from->len, true, from->has_ttl, from->type };
}

static void plan_copy(struct model *from, struct model *to)
{
	copy_model(from, to);
	add_to_plan(from, MOVE(COPY, from->key, to->key));
}

static void plan_rename(struct model *from, struct model *to)
{
	copy_model(from, to);
	clear_model(from);
	add_to_plan(from, MOVE(RENAME, from->key, to->key));
}

static void plan_ttl(struct model *model)
{
	model->has_ttl = model->exists;
	add_to_plan(model, GIVE_TTL(model->key));
}

static bool describes(const struct kvcache_result *result, const struct model *model)
{
	return !result->status && result->value_len == model->len &&
	       type_in(*result) == model->type &&
	       (result->ttl_ms != KVCACHE_NO_KEY) == model->exists &&
	       (result->ttl_ms > 0) == model->has_ttl;
}

static void run_plan(int fd, unsigned int flags)
{
	struct kvcache_result results[OPS_MAX];
	size_t data_len = 0;

	batches++;
	require(run_batch(fd, plan.ops, results, plan.count, flags) == (long)plan.count);
	for (unsigned int i = 0; i < plan.count; i++) {
		if (!describes(&results[i], &plan.after[i]))
			die("batch %u, operation %u, opcode %u: status %d, and %u bytes for %zu",
			    batches, i, plan.ops[i].opcode, results[i].status,
			    results[i].value_len, plan.after[i].len);
		data_len += results[i].data_len;
	}
	if (data_len != plan.data_len || memcmp(returned(), plan.data, data_len))
		die("batch %u read the wrong bytes", batches);
	plan.count = 0;
	plan.data_len = 0;
}

/* As get(), which takes only strings. */
static long fetch(int fd, const struct model *model)
{
	const struct kvcache_op op = OP(GET, KEY(model->key), .flags = model->type);
	struct kvcache_result result;
	struct kvcache_batch batch = batch_of(&op, &result, 1, 0);
	long len = get(fd, model->key, fetched, LEN_MAX);

	if (!model->type)
		return len;
	batch.buf = address(fetched);
	batch.buf_len = LEN_MAX;
	require(len == -EPROTOTYPE && call(fd, KVCACHE_IOC_BATCH, &batch) == 1);
	return result.status ?: (long)result.data_len;
}

static void compare_values(int fd)
{
	for (const struct model *model = models; model < models + ARRAY_SIZE(models); model++) {
		long len = fetch(fd, model);

		if (len != (model->exists ? (long)model->len : -ENOENT) ||
		    memcmp(fetched, model->bytes, model->len))
			die("after batch %u, %s differs from its model", batches, model->key);
	}
}

/* A length or an offset: on or near a multiple of 4 KiB, 64 KiB or 1 MiB. */
static size_t near_an_edge(void)
{
	const unsigned int reaches[] = { 0, 0, 1, 1, 16, 200, PAGE / 2 };
	size_t unit = one_in(25) ? MB : one_in(4) ? 64 * KB : PAGE;
	size_t edge = unit * random_below(unit == (size_t)PAGE ? 5 : 3);
	unsigned int reach = pick(reaches);
	size_t above = edge + random_below(2 * reach + 1);

	return above < reach ? above : above - reach;
}

static void plan_at_random(void)
{
	size_t which = random_below(ARRAY_SIZE(models));
	struct model *model = &models[which];
	struct model *other = &models[(which + 1 + random_below(2)) % ARRAY_SIZE(models)];
	size_t offset = one_in(4) ? random_below(model->len + 1) : near_an_edge();
	size_t len = one_in(3) ? random_below(40) : near_an_edge();
	unsigned int choice = random_below(19);

	if (choice < 2 || model->len + len > RANDOM_LEN_MAX || offset + len > RANDOM_LEN_MAX)
		plan_set(model, len, one_in(3) ? TYPE(random_below(KVCACHE_TYPE_MAX + 1)) : 0);
	else if (choice < 4)
		plan_append(model, len);
	else if (choice < 5)
		plan_append(model, PAGE - model->len % PAGE);
	else if (choice < 9)
		plan_setrange(model, offset, len);
	else if (choice < 13)
		plan_getrange(model, offset, 1 + len % RANGE_MAX);
	else if (choice < 14)
		plan_copy(model, other);
	else if (choice < 15)
		plan_rename(model, other);
	else if (choice < 16)
		plan_ttl(model);
	else
		plan_truncate(model, offset, one_in(2) ? len : 0);
}

static void run_at_random(unsigned int rounds, unsigned int ops_max, unsigned int flags)
{
	int fd = start_model(RANDOM_LEN_MAX);

	seed_random(ops_max);
	for (unsigned int round = 1; round <= rounds; round++) {
		for (unsigned int ops = 1 + random_below(ops_max); ops; ops--)
			plan_at_random();
		run_plan(fd, flags);
		if (round % 4 == 0)
			compare_values(fd);
	}
	check_nothing_is_left(fd);
}

TEST(random_operations_agree_with_the_model)
{
	run_at_random(1200, 1, 0);
}

TEST(random_atomic_batches_agree_with_the_model)
{
	run_at_random(240, OPS_MAX, ATOMIC);
}

TEST(random_open_transactions_agree_with_the_model)
{
	int fd = start_model(RANDOM_LEN_MAX), txn = begin(fd);

	for (unsigned int round = 1; round <= 240; round++) {
		for (unsigned int ops = 1 + random_below(4); ops; ops--)
			plan_at_random();
		run_plan(txn, 0);
		if (round % 6 == 3)
			compare_values(txn);
		if (round % 6)
			continue;
		ASSERT_EQ(0, commit(txn));
		compare_values(fd);
	}
	check_nothing_is_left(fd);
}

TEST(a_value_that_grows_past_16_mib_and_shrinks_agrees_with_the_model)
{
	struct model *a = &models[0], *b = &models[1];
	const size_t edge = 16 * MB;
	int fd = start_model(edge);

	plan_set(a, edge - 1, 0);
	plan_append(a, 1);
	plan_append(a, 1);
	plan_getrange(a, edge - PAGE, 2 * PAGE);
	run_plan(fd, 0);

	plan_copy(a, b);
	plan_setrange(b, edge - PAGE - 1, 3 * PAGE);
	plan_ttl(b);
	plan_setrange(a, edge + MB + 1, 20);
	plan_getrange(a, edge - PAGE, 64 * KB);
	plan_getrange(b, edge - 2 * PAGE, 64 * KB);
	run_plan(fd, ATOMIC);
	compare_values(fd);

	plan_truncate(a, edge + PAGE, 0);
	plan_truncate(b, edge - PAGE, PAGE);
	run_plan(fd, 0);
	compare_values(fd);
	check_nothing_is_left(fd);
}
