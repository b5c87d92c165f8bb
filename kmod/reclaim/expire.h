/* SPDX-License-Identifier: GPL-2.0-only */
/* Removing dead keys that nobody asks for. */
#ifndef KVC_EXPIRE_H
#define KVC_EXPIRE_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "base/clock.h"
#include "base/config.h"

struct kvcache;

struct kvc_expirer {
	spinlock_t lock;	/* protects writes to the times, and the arming of @work */
	u64 covers_ms;		/* @work will run in time for any deadline from this one on */
	u64 not_before_ms;	/* the end of the last cycle's period */
	struct delayed_work work;
};

void kvc_expire_init(struct kvcache *cache);
void kvc_expire_restart(struct kvcache *cache);
void kvc_expire_notice(struct kvcache *cache, u64 deadline_ms);
bool kvc_expire_step(struct kvcache *cache, enum kvc_expiry_mode mode, struct kvc_now *now);
s64 kvc_expire_reclaim(struct kvcache *cache, struct kvc_now *now);

#endif
