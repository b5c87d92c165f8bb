/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A snapshot is a key's value, read before the batch that will write it.
 *
 * INCRBYFLOAT needs one, because the kernel does no floating point: it reads the key,
 * adds in userspace and stores the sum. A check on the key's version cancels the batch if
 * another writer came in between.
 */
#ifndef COMMANDS_TRANSACTIONS_SNAPSHOT_H
#define COMMANDS_TRANSACTIONS_SNAPSHOT_H

#include "commands/call.h"

/* Holds any long double in decimal. */
#define SNAPSHOT_TEXT_BYTES	(5 << 10)

struct snapshot {
	bool unknown;	/* an earlier operation has an unpredictable effect on the key */
	bool found;
	size_t len;	/* @text is set only if this is less than its size */
	char text[SNAPSHOT_TEXT_BYTES];
};

/* Reads the call's key, and adds the check to the plan. Returns 0 or -errno. */
int snapshot_take(struct call *call);
/*
 * In a transaction, earlier commands may write the key before this call's turn. This
 * applies the operations planned so far to the snapshot, or sets @unknown if it cannot.
 */
void snapshot_advance(struct call *call);

#endif
