/* SPDX-License-Identifier: GPL-2.0-only */
/* Copying hashes, sets, sorted sets and lists from Redis. */
#ifndef KVCTL_TOOLS_IMPORT_COLLECTIONS_H
#define KVCTL_TOOLS_IMPORT_COLLECTIONS_H

#include "keys.h"

/*
 * Copies those of @keys that have a kind. One that is not done afterwards is to be tried again.
 * Returns an exit status.
 */
int import_collections(struct import *import, struct import_key *keys, size_t count);

#endif
