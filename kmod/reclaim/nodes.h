/* SPDX-License-Identifier: GPL-2.0-only */
/* Emptying sparse pages of the nodes of blobs. */
#ifndef KVC_NODES_H
#define KVC_NODES_H

#include <linux/mutex.h>

#include "base/pace.h"

struct kvcache;

struct kvc_node_compactor {
	struct mutex lock;	/* held for a whole pass, and protects the next */
	u64 not_before_ns;	/* after a pass that freed nothing */
};

bool kvc_compact_nodes(struct kvcache *cache, s64 min_slack_bytes, struct kvc_pace *pace);

#endif
