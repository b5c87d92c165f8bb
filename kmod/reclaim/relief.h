/* SPDX-License-Identifier: GPL-2.0-only */
/* Sharing out among all the caches what the host needs back. */
#ifndef KVC_RELIEF_H
#define KVC_RELIEF_H

#include <linux/list.h>
#include <linux/nodemask.h>

struct kvcache;

/* A cache's part in that. relief.c has the lock for it. */
struct kvc_relief {
	struct list_head link;
	s64 owed_bytes;		/* negative if the cache has given more than its share */
	/* These are about the call of kvc_relief_give() that is under way. */
	s64 weight_bytes;	/* what it could give at the start; 0 once it gives no more */
	s64 asked_bytes;
	s64 freed_bytes;
};

void kvc_relief_init(void);
void kvc_relief_join(struct kvcache *cache);
void kvc_relief_leave(struct kvcache *cache);

/* If @nodes is not NULL, only those NUMA nodes are short, and the host as a whole is not. */
void kvc_relief_freeze(const nodemask_t *nodes);
s64 kvc_relief_give(s64 min_bytes, const nodemask_t *nodes);

#endif
