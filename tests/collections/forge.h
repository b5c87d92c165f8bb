/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Trees that no change could have made, but whose links agree with their children. Overwriting
 * bytes seldom gives one. They have stray leads, cut records, keys out of order and thin branches.
 */
#ifndef TESTS_COLLECTIONS_FORGE_H
#define TESTS_COLLECTIONS_FORGE_H

#include "store.h"

/* Stores one, which follows from @seed. */
void forge_tree(enum kvcache_type type, unsigned int seed);

#endif
