// SPDX-License-Identifier: GPL-2.0-only
/* Taking a snapshot of a key, and predicting what a batch's earlier operations do to it. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "resp/number.h"
#include "snapshot.h"

/* A deadline at least this far off is assumed not to pass before the batch runs. */
#define DEADLINE_MARGIN_MS	60000

#define COMPARISONS	(KVCACHE_F_IF_EQUAL | KVCACHE_F_IF_VERSION)

int snapshot_take(struct call *call)
{
	struct snapshot *snapshot = call->snapshot ?: malloc(sizeof(*snapshot));
	struct kvcache_result result = { 0 };
	struct kvcache_op read = {
		.opcode = KVCACHE_OP_GET,
		.flags = KVCACHE_F_PEEK,
		.key = kvcache_ptr(call->argv[1].data),
		.key_len = call->argv[1].len,
	};
	int ran;

	if (!snapshot)
		return -ENOMEM;
	call->snapshot = snapshot;
	snapshot->unknown = false;
	if (call->argv[1].len > KVCACHE_KEY_MAX)
		return 0;

	ran = kvcache_batch(call->session->cache, &read, &result, 1, 0, snapshot->text,
			    sizeof(snapshot->text), NULL);
	/* A value that does not fit is no number, so its length and version are enough. */
	if (ran == -ENOBUFS) {
		read.opcode = KVCACHE_OP_STAT;
		ran = kvcache_batch(call->session->cache, &read, &result, 1, 0, NULL, 0, NULL);
		if (ran > 0 && result.value_len < sizeof(snapshot->text))
			return -EAGAIN;
	}
	if (ran < 0 || result.status)
		return ran < 0 ? ran : result.status;
	snapshot->found = result.flags & KVCACHE_R_FOUND;
	snapshot->len = result.value_len;
	plan_add(call->plan, KVCACHE_OP_CHECK, call->argv[1])->version = result.version;
	return 0;
}

static struct slice slice_at(uint64_t address, uint32_t len)
{
	return (struct slice){ (const char *)(uintptr_t)address, len };
}

static bool keeps_key_alive(const struct kvcache_op *op)
{
	if (op->flags & KVCACHE_F_EXPIRE_AT)
		return op->time_ms > clock_ms(CLOCK_REALTIME) + DEADLINE_MARGIN_MS;
	return !(op->flags & KVCACHE_F_TTL) || op->time_ms > 0;
}

static bool predict_set(struct snapshot *snapshot, const struct kvcache_op *op)
{
	if (op->flags & COMPARISONS || !keeps_key_alive(op))
		return false;
	if (op->flags & (snapshot->found ? KVCACHE_F_NX : KVCACHE_F_XX))
		return true;
	snapshot->found = true;
	snapshot->len = op->value_len;
	if (op->value_len && op->value_len < sizeof(snapshot->text))
		memmove(snapshot->text, slice_at(op->value, op->value_len).data, op->value_len);
	return true;
}

static bool predict_incr(struct snapshot *snapshot, const struct kvcache_op *op)
{
	struct slice text = { snapshot->text, snapshot->len };
	int64_t sum = 0;

	if (snapshot->found && (text.len >= sizeof(snapshot->text) || !slice_to_int(text, &sum)))
		return true;
	if (!__builtin_add_overflow(sum, op->number, &sum)) {
		snapshot->found = true;
		snapshot->len = snprintf(snapshot->text, sizeof(snapshot->text), "%" PRId64, sum);
	}
	return keeps_key_alive(op);
}

/* Applies @op, which touches the key, to @snapshot. Returns false if its effect is unknown. */
static bool predict(struct snapshot *snapshot, const struct kvcache_op *op)
{
	switch (op->opcode) {
	case KVCACHE_OP_SET:
		return predict_set(snapshot, op);
	case KVCACHE_OP_INCR:
		return predict_incr(snapshot, op);
	case KVCACHE_OP_EXPIRE:
		return keeps_key_alive(op);
	case KVCACHE_OP_DEL:
	case KVCACHE_OP_FLUSH:
		snapshot->found = false;
		return !(op->flags & COMPARISONS);
	default:
		/* Opcodes below CHECK only read. After a CHECK, a write may or may not happen. */
		return op->opcode < KVCACHE_OP_CHECK;
	}
}

static bool touches_key(const struct kvcache_op *op, struct slice key)
{
	if (op->opcode == KVCACHE_OP_FLUSH)
		return true;
	if ((op->opcode == KVCACHE_OP_RENAME || op->opcode == KVCACHE_OP_COPY) &&
	    slice_equal(slice_at(op->operand, op->operand_len), key))
		return true;
	return op->opcode != KVCACHE_OP_COPY && slice_equal(slice_at(op->key, op->key_len), key);
}

void snapshot_advance(struct call *call)
{
	const struct plan *plan = call->plan;

	for (size_t i = plan->guard_count; i < plan->count; i++) {
		const struct kvcache_op *op = &plan->ops[i];

		if (touches_key(op, call->argv[1]) && !predict(call->snapshot, op))
			call->snapshot->unknown = true;
	}
}
