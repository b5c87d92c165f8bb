// SPDX-License-Identifier: GPL-2.0-only
/* The operations that only read. uapi/kvcache.h says what each does. */
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "ops/op.h"
#include "ops/scan.h"

/* How much of the caller's buffer to bring in after a page fault. */
#define FAULT_BYTES ((u32)SZ_1M)

/*
 * Gives the result the next @len bytes of the output. Returns 1 if the caller is to write them
 * to *@to, 0 if there is nothing to write or the output is only being measured, or an error.
 */
static int take_output(struct kvc_step *step, u32 len, struct kvc_iobuf *to)
{
	struct kvc_output *output = step->output;

	step->result->data_offset = output->used;
	step->result->data_len = len;
	*to = kvc_iobuf_slice(output->start, output->used, len);
	output->used += len;
	if (output->used <= output->len)
		return len != 0;
	return output->measure ? 0 : -ENOBUFS;
}

/*
 * Returns @len bytes of the value. A caller can make a page fault last for ever, and a snapshot
 * would keep the value's memory from being freed meanwhile. So the copy runs with faults off,
 * and the pages are brought in with no snapshot held.
 */
static int return_range(struct kvc_step *step, u32 offset, u32 len)
{
	struct kvc_iobuf to;
	int ret = take_output(step, len, &to);

	if (ret <= 0)
		return ret;
	for (;;) {
		ret = kvc_txn_copy_out(step->txn, step->slot, offset, to);
		if (ret < 0)
			return ret;
		if (ret == to.len)
			return 0;
		offset += ret;
		to = kvc_iobuf_slice(to, ret, to.len - ret);
		if (kvc_iobuf_fault_in_writeable(kvc_iobuf_slice(to, 0, min(to.len, FAULT_BYTES))))
			return -EFAULT;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
}

static void count_read(struct kvc_step *step)
{
	if (!(step->op->flags & KVCACHE_F_PEEK))
		kvc_txn_count_read(step->txn, step->slot);
}

/* Returns the key's value, if it has one, and counts a hit or a miss. */
int kvc_step_return_value(struct kvc_step *step)
{
	const struct kvc_slot *slot = step->slot;
	int err = kvc_slot_exists(slot) ? return_range(step, 0, slot->view.value_len) : 0;

	if (!err)
		count_read(step);
	return err;
}

int kvc_op_get(struct kvc_step *step)
{
	int err = kvc_step_check_type(step);

	if (err)
		return err;
	if (!(step->op->flags & KVCACHE_F_PEEK))
		kvc_step_touch(step);
	return kvc_step_return_value(step);
}

int kvc_op_getrange(struct kvc_step *step)
{
	s64 start = step->op->number, end = step->op->end;
	s64 len = step->slot->view.value_len;
	int err = kvc_step_check_type(step);

	if (err)
		return err;
	if (!(step->op->flags & KVCACHE_F_PEEK))
		kvc_step_touch(step);
	if (!(step->op->flags & KVCACHE_F_TOUCH))
		count_read(step);
	if (start < 0 && end < 0 && start > end)
		return 0;
	start = start < 0 ? max_t(s64, start + len, 0) : start;
	end = min(end < 0 ? max_t(s64, end + len, 0) : end, len - 1);
	return start <= end ? return_range(step, start, end - start + 1) : 0;
}

int kvc_op_stat(struct kvc_step *step)
{
	if (step->op->flags & KVCACHE_F_TOUCH)
		kvc_step_touch(step);
	count_read(step);
	return 0;
}

/* @read is the policy's way to get a number from an access word. It may fail. */
static int return_policy_number(struct kvc_step *step,
				s64 (*read)(const struct kvc_policy *, u64, struct kvc_now *))
{
	struct kvc_txn *txn = step->txn;
	u64 access = kvc_txn_access(txn, step->slot);

	count_read(step);
	if (!kvc_slot_exists(step->slot))
		return 0;
	step->result->number = read(kvc_policy(txn->cache), access, &txn->now);
	return min_t(s64, step->result->number, 0);
}

int kvc_op_idletime(struct kvc_step *step)
{
	return return_policy_number(step, kvc_policy_idle_ms);
}

int kvc_op_freq(struct kvc_step *step)
{
	return return_policy_number(step, kvc_policy_frequency);
}

int kvc_op_usage(struct kvc_step *step)
{
	const struct kvc_slot *slot = step->slot;
	/* A bucket, and a place in the heap if it has a deadline. */
	unsigned int nr_cells = 1 + (slot->view.deadline_ms != KVC_NEVER);

	if (kvc_slot_exists(slot))
		step->result->number = slot->cost + nr_cells * sizeof(union kvc_cell);
	return 0;
}

static int return_key(struct kvc_step *step, const struct kvc_key *key)
{
	struct kvc_iobuf to;
	int ret = take_output(step, key->len, &to);

	step->result->found = true;
	if (ret <= 0)
		return ret;
	return kvc_iobuf_write(to, 0, key->bytes, key->len) ? -EFAULT : 0;
}

/* Draws until it gets a key that the transaction has not deleted. */
static int return_random_key(struct kvc_step *step, u8 *bytes)
{
	struct kvc_txn *txn = step->txn;
	struct kvc_slot *own = txn->slots;

	while (kvc_txn_count_keys(txn)) {
		struct kvc_slot *slot;
		struct kvc_key key;

		if (!txn->flushes && kvc_scan_random(txn->cache, &txn->now, bytes, &key)) {
			slot = kvc_txn_find(txn, &key);
			if (!slot || kvc_slot_exists(slot))
				return return_key(step, &key);
			/* The transaction saw it absent, so another writer has added it. */
			if (!slot->before.version)
				return -EAGAIN;
		}
		/* The slots do not change between draws, so they are searched only once. */
		for (; own; own = own->next)
			if (kvc_slot_exists(own))
				return return_key(step, &own->copy.key);
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

int kvc_op_randomkey(struct kvc_step *step)
{
	u8 *bytes;
	int err;

	/* A rehearsal needs no key, and does not know of all that its parent has deleted. */
	if (step->txn->forecast)
		return 0;
	bytes = kmalloc(KVCACHE_KEY_MAX, GFP_KERNEL_ACCOUNT);
	err = bytes ? return_random_key(step, bytes) : -ENOMEM;
	kfree(bytes);
	return err;
}

int kvc_op_count(struct kvc_step *step)
{
	step->result->number = kvc_txn_count_keys(step->txn);
	return 0;
}

int kvc_op_deadline(struct kvc_step *step)
{
	step->result->number = step->slot->view.deadline_ms;
	return 0;
}

static bool has_named_deadline(const struct kvc_view *view, const struct kvc_op *op)
{
	if (op->flags & KVCACHE_F_IF_DEADLINE)
		return view->deadline_ms == (u64)op->time_ms;
	return !(op->flags & KVCACHE_F_EXPIRE_AT) || kvc_view_expire_at(view) == op->time_ms;
}

int kvc_op_check(struct kvc_step *step)
{
	const struct kvc_op *op = step->op;
	const struct kvc_view *view = &step->slot->view;
	bool holds;

	kvc_txn_spare(step->txn, step->slot);
	if (op->flags & KVCACHE_F_IF_LEASE)
		holds = kvc_txn_holds_lease(step->txn, step->slot, op->version);
	else
		holds = view->version == op->version;
	if (holds && has_named_deadline(view, op))
		step->result->applied = true;
	else
		step->nr_to_skip = op->number;
	return 0;
}
