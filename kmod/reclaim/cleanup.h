/* SPDX-License-Identifier: GPL-2.0-only */
/* The cleanup worker, which frees in the background what writers leave behind. */
#ifndef KVC_CLEANUP_H
#define KVC_CLEANUP_H

#include <linux/workqueue.h>

struct kvcache;

struct kvc_cleanup {
	struct delayed_work work;
	unsigned int slack_rounds;	/* runs in a row that found much slack; private to @work */
};

void kvc_cleanup_init(struct kvcache *cache);
void kvc_cleanup_now(struct kvcache *cache);

#endif
