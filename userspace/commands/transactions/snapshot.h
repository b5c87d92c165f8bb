/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel does no floating point. So INCRBYFLOAT reads its key ahead of the
 * batch, and a check on the key's version cancels the batch if that was too early.
 */
#ifndef COMMANDS_TRANSACTIONS_SNAPSHOT_H
#define COMMANDS_TRANSACTIONS_SNAPSHOT_H

#include "commands/call.h"

/* Holds any long double in decimal. */
#define SNAPSHOT_TEXT_BYTES	(5 << 10)

struct snapshot {
	bool unknown;	/* the batch changes the key in a way that cannot be foreseen */
	bool found;
	size_t len;	/* @text is set only if this is less than its size */
	char text[SNAPSHOT_TEXT_BYTES];
};

/* Reads the call's key, and adds the check to the plan. Returns 0 or -errno. */
int snapshot_take(struct call *call);
/* Brings the snapshot to what the operations planned so far will make of it. */
void snapshot_advance(struct call *call);

#endif
