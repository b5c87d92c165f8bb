/* SPDX-License-Identifier: GPL-2.0-only */
/* A Redis cluster's hash slots, and the table of nodes that CLUSTER NODES gives. */
#ifndef KVCTL_TOOLS_IMPORT_CLUSTER_H
#define KVCTL_TOOLS_IMPORT_CLUSTER_H

#include "redis.h"

#define CLUSTER_SLOTS 16384

struct cluster_member {
	struct redis_address address;
	bool is_myself;			/* the node that gave the table */
	bool is_primary;
	bool is_down;
	bool has_slots;
	bool owns[CLUSTER_SLOTS];
	bool imports[CLUSTER_SLOTS];	/* known only if @is_myself */
};

unsigned int cluster_slot(struct slice key);

/* Parses the next line of @table, @origin's reply to CLUSTER NODES. Returns false at its end. */
bool cluster_next_member(const struct redis *origin, char **table, struct cluster_member *member);

#endif
