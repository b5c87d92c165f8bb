/* SPDX-License-Identifier: GPL-2.0-only */
/* Emptying sparse pages of the nodes of blobs. */
#ifndef KVC_NODES_H
#define KVC_NODES_H

#include "cache.h"

unsigned int kvc_compact_nodes(struct kvcache *cache, s64 min_slack_bytes, struct kvc_pace *pace);

#endif
