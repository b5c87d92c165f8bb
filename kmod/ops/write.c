// SPDX-License-Identifier: GPL-2.0-only
/* The operations that change keys. uapi/kvcache.h says what each does. */
#include <linux/sizes.h>

#include "base/decimal.h"
#include "ops/op.h"

/* A value this long is checked for a bad pointer before any key is evicted to make room. */
#define PROBE_BYTES SZ_64K

/* Passes @err on. After an error the result is not used. */
static int mark_applied(struct kvc_step *step, int err)
{
	step->result->applied = true;
	return err;
}

/* The deadline that the operation names, or KVC_NEVER. */
static int named_deadline(const struct kvc_op *op, struct kvc_now *now, u64 *deadline_ms)
{
	if (op->flags & KVCACHE_F_TTL)
		return kvc_deadline_after(op->time_ms, now, deadline_ms);
	if (op->flags & KVCACHE_F_EXPIRE_AT)
		*deadline_ms = kvc_deadline_from_unix(op->time_ms);
	else
		*deadline_ms = KVC_NEVER;
	return 0;
}

/* Unlike EXPIRE, an operation that stores a value needs a time above 0. */
int kvc_op_write_deadline(const struct kvc_op *op, struct kvc_now *now, u64 *deadline_ms)
{
	if (op->flags & KVC_F_TIMES && op->time_ms <= 0)
		return -ERANGE;
	return named_deadline(op, now, deadline_ms);
}

/*
 * The checks for any operation that may store a value. One that can set a deadline passes
 * @deadline_ms, and gets the one that its flags name, or KVC_NEVER.
 */
static int begin_write(struct kvc_step *step, u64 *deadline_ms)
{
	const struct kvc_op *op = step->op;
	int err = 0;

	if (op->value.len >= PROBE_BYTES && kvc_iobuf_fault_in_readable(op->value))
		return -EFAULT;
	if (deadline_ms)
		err = kvc_op_write_deadline(op, &step->txn->now, deadline_ms);
	return err ?: kvc_room_check_ceiling(step->txn->cache, &step->txn->now);
}

/* For the flags GET and IF_EQUAL, which need the old value. The first returns it. */
static int use_old_value(struct kvc_step *step)
{
	u32 flags = step->op->flags;

	if (!(flags & (KVCACHE_F_GET | KVCACHE_F_IF_EQUAL)))
		return 0;
	return kvc_step_check_type(step) ?: flags & KVCACHE_F_GET ? kvc_step_return_value(step) : 0;
}

static int equals_operand(struct kvc_step *step)
{
	const struct kvc_op *op = step->op;
	struct kvc_snapshot snapshot;
	struct kvc_cursor cursor;
	int ret;

	if (!kvc_slot_exists(step->slot) || step->slot->view.value_len != op->operand.len)
		return 0;
	if (!kvc_slot_has_bytes(step->txn, step->slot))
		return 1;
	ret = kvc_txn_snapshot(step->txn, step->slot, &snapshot);
	if (ret)
		return ret;
	cursor = kvc_cursor_start(&snapshot.value);
	ret = kvc_cursor_equals_iobuf(&cursor, op->operand);
	kvc_txn_release(step->txn, &snapshot);
	return ret;
}

static int test_condition(struct kvc_step *step)
{
	const struct kvc_op *op = step->op;

	kvc_txn_spare(step->txn, step->slot);
	if (op->flags & KVCACHE_F_NX)
		return !kvc_slot_exists(step->slot);
	if (op->flags & KVCACHE_F_XX)
		return kvc_slot_exists(step->slot);
	if (op->flags & KVCACHE_F_IF_VERSION)
		return step->slot->view.version == op->version;
	if (op->flags & KVCACHE_F_IF_LEASE)
		return kvc_txn_holds_lease(step->txn, step->slot, op->version);
	return equals_operand(step);
}

/* For SET and DEL. Returns 1, 0 or an error. */
static int condition_holds(struct kvc_step *step)
{
	return step->op->flags & KVC_F_CONDITIONS ? test_condition(step) : 1;
}

/*
 * For a write that changes nothing because its key is absent. The caller still knew of newer
 * data, so a value that a lease's holder is computing may be out of date. Deleting the absent
 * key cancels that lease.
 */
static void cancel_lease_if_absent(struct kvc_step *step)
{
	if (!kvc_slot_exists(step->slot))
		kvc_txn_delete(step->txn, step->slot);
}

int kvc_op_set(struct kvc_step *step)
{
	const struct kvc_op *op = step->op;
	struct kvc_write write = {
		.value_len = op->value.len, .data = op->value, .type = kvc_op_value_type(op),
	};
	int ret;

	ret = begin_write(step, &write.deadline_ms) ?: use_old_value(step);
	if (ret)
		return ret;
	kvc_step_touch(step);
	ret = condition_holds(step);
	if (!ret && !(op->flags & KVCACHE_F_IF_LEASE))
		cancel_lease_if_absent(step);
	if (ret <= 0)
		return ret;
	if (op->flags & KVCACHE_F_KEEP_TTL)
		write.deadline_ms = step->slot->view.deadline_ms;
	if (kvc_is_due(write.deadline_ms, &step->txn->now)) {
		kvc_txn_delete(step->txn, step->slot);
	} else {
		ret = kvc_txn_write(step->txn, step->slot, &write);
		if (ret)
			return ret;
	}
	/* Many writers of one key would otherwise make each other build their values again. */
	if (!step->slot->revisited && kvc_op_overwrites(op))
		step->slot->overwritten = true;
	return mark_applied(step, 0);
}

int kvc_op_del(struct kvc_step *step)
{
	int ret = use_old_value(step) ?: condition_holds(step);

	if (!ret)
		cancel_lease_if_absent(step);
	if (ret <= 0)
		return ret;
	if (kvc_slot_exists(step->slot))
		mark_applied(step, 0);
	kvc_txn_delete(step->txn, step->slot);
	return 0;
}

static bool may_change_deadline(u32 flags, u64 old_ms, u64 new_ms)
{
	if (old_ms == KVC_NEVER ? flags & (KVCACHE_F_XX | KVCACHE_F_PERSIST) : flags & KVCACHE_F_NX)
		return false;
	return !(flags & KVCACHE_F_GT && new_ms <= old_ms) &&
	       !(flags & KVCACHE_F_LT && new_ms >= old_ms);
}

int kvc_op_expire(struct kvc_step *step)
{
	struct kvc_slot *slot = step->slot;
	u64 deadline_ms;
	int err = named_deadline(step->op, &step->txn->now, &deadline_ms) ?: use_old_value(step);

	if (!err && kvc_is_due(deadline_ms, &step->txn->now))
		cancel_lease_if_absent(step);
	if (err || !kvc_slot_exists(slot))
		return err;
	kvc_step_touch(step);
	if (!may_change_deadline(step->op->flags, slot->view.deadline_ms, deadline_ms))
		return 0;
	if (kvc_is_due(deadline_ms, &step->txn->now))
		kvc_txn_delete(step->txn, slot);
	else
		err = kvc_txn_set_deadline(step->txn, slot, deadline_ms);
	return mark_applied(step, err);
}

static int read_number(struct kvc_step *step, s64 *number)
{
	u32 len = step->slot->view.value_len;
	struct kvc_snapshot snapshot;
	int err;

	*number = 0;
	if (!kvc_slot_exists(step->slot))
		return 0;
	if (len > KVC_DECIMAL_MAX)
		return -EDOM;
	if (!kvc_slot_has_bytes(step->txn, step->slot))
		return 0;
	err = kvc_txn_snapshot(step->txn, step->slot, &snapshot);
	if (err)
		return err;
	err = kvc_parse_decimal(snapshot.value.spans[0].bytes, len, number);
	kvc_txn_release(step->txn, &snapshot);
	return err;
}

int kvc_op_incr(struct kvc_step *step)
{
	char text[KVC_DECIMAL_MAX];
	struct kvc_write write = {};
	s64 number;
	int err = kvc_step_check_type(step) ?: begin_write(step, &write.deadline_ms) ?:
		  read_number(step, &number);

	if (err)
		return err;
	if (check_add_overflow(number, step->op->number, &step->result->number))
		return -EOVERFLOW;
	kvc_step_touch(step);
	if (kvc_slot_exists(step->slot))
		write.deadline_ms = step->slot->view.deadline_ms;
	if (kvc_is_due(write.deadline_ms, &step->txn->now)) {
		kvc_txn_delete(step->txn, step->slot);
		return mark_applied(step, 0);
	}
	write.text = kvc_format_decimal(text, step->result->number);
	write.value_len = text + sizeof(text) - write.text;
	write.data.len = write.value_len;
	return mark_applied(step, kvc_txn_write(step->txn, step->slot, &write));
}

/* Writes the operation's bytes at @offset of the value. */
static int patch(struct kvc_step *step, u64 offset)
{
	const struct kvc_op *op = step->op;
	struct kvc_slot *slot = step->slot;
	struct kvc_write write = {
		.offset = offset,
		.deadline_ms = slot->view.deadline_ms,
		.source = slot,
		.data = op->value,
		.type = kvc_op_value_type(op),
	};

	if (offset + write.data.len > KVCACHE_VALUE_MAX)
		return -EFBIG;
	write.value_len = write.offset + write.data.len;
	if (!(op->flags & KVCACHE_F_TRUNCATE))
		write.value_len = max(write.value_len, slot->view.value_len);
	/*
	 * Size classes can make a shorter value cost a little more, so its credit may not do. But
	 * rewriting a page that another key shares adds data, whatever the length.
	 */
	write.on_headroom = kvc_slot_exists(slot) && !slot->copied &&
			    write.value_len <= slot->view.value_len;
	if (!(op->flags & KVCACHE_F_PEEK))
		kvc_step_touch(step);
	return mark_applied(step, kvc_txn_write(step->txn, slot, &write));
}

int kvc_op_append(struct kvc_step *step)
{
	return kvc_step_check_type(step) ?: begin_write(step, NULL) ?:
	       patch(step, step->slot->view.value_len);
}

int kvc_op_setrange(struct kvc_step *step)
{
	const struct kvc_op *op = step->op;
	int err = kvc_step_check_type(step) ?: begin_write(step, NULL);

	if (err || (!op->value.len && !(op->flags & KVCACHE_F_TRUNCATE)))
		return err;
	return patch(step, op->number);
}

static int move_value(struct kvc_txn *txn, struct kvc_slot *from, struct kvc_slot *to, bool rename)
{
	struct kvc_write write = {
		.value_len = from->view.value_len,
		.deadline_ms = from->view.deadline_ms,
		.source = from,
		.type = from->view.type,
		.moves = rename,
		.on_headroom = rename,
	};
	u64 access = rename ? kvc_txn_access(txn, from) : 0;
	int err = kvc_txn_write(txn, to, &write);

	if (!err && rename) {
		to->access = access;
		to->renamed = true;
	}
	return err;
}

/* RENAME and COPY. A large value's blob is shared with the new key, not copied. */
static int rename_or_copy(struct kvc_step *step, bool rename)
{
	const struct kvc_op *op = step->op;
	struct kvc_txn *txn = step->txn;
	struct kvc_slot *target = step->target ?: kvc_txn_slot(txn, op->operand);
	int err;

	if (IS_ERR(target))
		return PTR_ERR(target);
	step->target = target;
	if (!rename) {
		err = kvc_room_check_ceiling(txn->cache, &txn->now);
		if (err)
			return err;
		kvc_txn_count_read(txn, step->slot);
	}
	kvc_step_touch(step);
	if (!kvc_slot_exists(step->slot))
		return 0;
	if (op->flags & KVCACHE_F_NX && kvc_slot_exists(target)) {
		kvc_txn_spare(txn, target);
		return 0;
	}
	if (target == step->slot)
		return mark_applied(step, 0);
	return mark_applied(step, move_value(txn, step->slot, target, rename));
}

int kvc_op_rename(struct kvc_step *step)
{
	return rename_or_copy(step, true);
}

int kvc_op_copy(struct kvc_step *step)
{
	return rename_or_copy(step, false);
}

int kvc_op_flush(struct kvc_step *step)
{
	kvc_txn_flush(step->txn);
	step->frees_now |= !(step->op->flags & KVCACHE_F_ASYNC);
	return mark_applied(step, 0);
}
