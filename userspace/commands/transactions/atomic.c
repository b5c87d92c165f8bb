// SPDX-License-Identifier: GPL-2.0-only
/*
 * Running one command, or a transaction, in one atomic batch.
 *
 * The batch starts with guards, which are version checks: one for each watched key, then
 * one for each snapshot. If a snapshot's guard fails, another writer has changed the key
 * since it was read, and the whole batch is prepared and run again.
 */
#include <errno.h>
#include <stdlib.h>

#include "atomic.h"
#include "commands/render.h"
#include "snapshot.h"

#define ATTEMPTS_MAX	10000

static int add_guards(struct session *session, struct call *calls, size_t count)
{
	struct plan *plan = &session->service->plan;

	watches_add_checks(&session->watches, plan);
	for (size_t i = 0; i < count; i++) {
		int err = calls[i].command->flags & COMMAND_SNAPSHOT ? snapshot_take(&calls[i]) : 0;

		if (err)
			return err;
	}
	plan->guard_count = plan->count;
	return 0;
}

static size_t find_last_write(const struct call *calls, size_t count)
{
	while (count && !(calls[count - 1].command->flags & COMMAND_WRITE))
		count--;
	return count ? count - 1 : 0;
}

/*
 * KEYS and SCAN cannot be part of the batch. One that comes before a write must not see
 * that write, so it runs now. One that comes after all the writes runs after the batch.
 */
static int prepare_calls(struct plan *plan, struct call *calls, size_t count)
{
	size_t last_write = find_last_write(calls, count);

	for (size_t i = 0; i < count && !plan->overflowed; i++) {
		struct call *call = &calls[i];

		call->failed = false;
		if (call->command->compile)
			call_prepare(call, call->command->compile);
		else if (call->command->flags & COMMAND_SCAN && i < last_write)
			call_prepare(call, call->command->run);
		if (call->snapshot && call->snapshot->unknown)
			return -EOPNOTSUPP;
		if (plan->early.bytes.len > plan->values_max_bytes)
			return -EMSGSIZE;
	}
	return 0;
}

/* The index of the first guard from @start on that did not hold, or their count. */
static size_t find_failed_guard(const struct plan *plan, size_t start)
{
	while (start < plan->guard_count && plan->results[start].flags & KVCACHE_R_APPLIED)
		start++;
	return start;
}

static int attempt(struct session *session, struct call *calls, size_t count, bool conditional)
{
	size_t watch_count = watches_count(&session->watches);
	struct plan *plan = &session->service->plan;
	bool atomic;
	int err;

	plan_reset(plan);
	err = add_guards(session, calls, count) ?: prepare_calls(plan, calls, count);
	if (err)
		return err;
	for (size_t i = conditional ? 0 : watch_count; i < plan->guard_count; i++)
		plan_guard_rest(plan, i);
	/*
	 * A single operation is atomic even in a plain batch. EXEC still needs an atomic
	 * one, so that an error such as a full cache aborts the transaction as a whole.
	 */
	atomic = conditional || plan->guard_count || plan->count > 1;
	err = plan_run(plan, session->cache, atomic ? KVCACHE_BATCH_ATOMIC : 0);
	if (err < 0)
		return err;
	if (find_failed_guard(plan, 0) < watch_count) {
		session->watches.changed = true;
		if (conditional)
			return -ESTALE;
	}
	return find_failed_guard(plan, watch_count) < plan->guard_count ? -EAGAIN : 0;
}

int atomic_run(struct session *session, struct call *calls, size_t count, bool conditional)
{
	int err = -EAGAIN;

	for (int i = 0; i < ATTEMPTS_MAX && err == -EAGAIN; i++)
		err = attempt(session, calls, count, conditional);
	return err;
}

void atomic_end(struct call *calls, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(calls[i].snapshot);
		calls[i].snapshot = NULL;
	}
}

static void run_whole(struct call *call)
{
	int err = atomic_run(call->session, call, 1, false);

	if (err) {
		call->failed = false;
		call_fail_errno(call, err);
	} else {
		call_render(call);
	}
	atomic_end(call, 1);
}

/* Runs a command on the @count keys from @first. Its results stay in the plan. */
static int run_part(struct call *part, const struct call *whole, size_t first, size_t count)
{
	int err;

	/* Handlers take their keys from argv[1] on, and do not read argv[0]. */
	*part = *whole;
	part->argv += first - 1;
	part->argc = count + 1;
	err = atomic_run(part->session, part, 1, false);
	for (size_t i = 0; !err && i < part->op_count; i++)
		err = call_results(part)[i].status;
	return err;
}

/*
 * Runs a command with more keys than fit in a batch, @part_keys at a time, and joins the
 * results: an array for MGET, and a count for the others. Only each part is atomic.
 */
static void run_in_parts(struct call *call, size_t part_keys)
{
	bool gives_array = call->command->render == render_values;
	struct buffer *output = &call->reply->bytes;
	size_t start = output->len;
	int64_t found = 0;
	int err = 0;

	for (size_t i = 1; i < call->argc; i++)
		if (!call_key_fits(call, i))
			return;
	if (gives_array)
		reply_array(call->reply, call->argc - 1);
	for (size_t first = 1; first < call->argc && !err; first += part_keys) {
		size_t left = call->argc - first;
		struct call part;

		err = run_part(&part, call, first, left < part_keys ? left : part_keys);
		if (!err && gives_array)
			render_elements(&part);
		else if (!err)
			found += count_found(&part);
		if (output->len - start > call->plan->values_max_bytes)
			err = -EMSGSIZE;
	}
	if (err) {
		output->len = start;
		call_fail_errno(call, err);
	} else if (!gives_array) {
		reply_integer(call->reply, found);
	}
}

void atomic_run_alone(struct call *call)
{
	size_t room = KVCACHE_BATCH_MAX - watches_count(&call->session->watches);

	if (call->command->flags & COMMAND_SPLIT && call->argc - 1 > room)
		run_in_parts(call, room);
	else
		run_whole(call);
}
