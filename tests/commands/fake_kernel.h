/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A stand-in for the kernel, for programs that run on the host and are linked with
 * --wrap=ioctl. fake_kernel.c decodes the ioctls, fake_ops.c runs the operations of a batch, and
 * fake_store.c holds the keys.
 *
 * A process has one cache, whatever files it opens. Nothing expires or is evicted, and there are
 * no events, statistics or access checks. Of the settings, only maxmemory and maxmemory-policy
 * have an effect, and CONFIG GET gives fixed values.
 */
#ifndef TESTS_COMMANDS_FAKE_KERNEL_H
#define TESTS_COMMANDS_FAKE_KERNEL_H

#include "resp/buffer.h"

/*
 * Some answers need other writers, much data or much time. A key provokes one by its first
 * letter, which a fuzzer soon finds.
 */
enum key_kind {
	KEY_BUSY = 'B',		/* an open transaction that names it loses until EBUSY */
	KEY_CONFLICT = 'C',	/* an open transaction that names it loses once, with EAGAIN */
	KEY_DUPLICATE = 'D',	/* SCAN lists it twice */
	KEY_ERROR = 'E',	/* writes and DEADLINE give EDOM; its lease is held elsewhere */
	KEY_FULL = 'F',		/* storing it gives ENOSPC */
	KEY_LARGE = 'L',	/* if missing, it gets a large value when an operation names it */
	KEY_TIMEOUT = 'T',	/* an open transaction that names it is lost with ETIME */
	KEY_WATCH_FAILS = 'W',	/* a CHECK of its deadline or lease fails, as if it had changed */
	KEY_EXTREME = 'X',	/* the numbers in its results are the limits of their types */
};

static inline bool key_is(struct slice key, enum key_kind kind)
{
	return key.len && key.data[0] == (char)kind;
}

/* Goes back to the state at the start of the process. No transaction may be open. */
void fake_kernel_reset(void);

#endif
