// SPDX-License-Identifier: GPL-2.0-only
#include "base/workqueue.h"

struct workqueue_struct *kvc_reclaim_wq __read_mostly;
struct workqueue_struct *kvc_caller_wq __read_mostly;

int kvc_workqueues_init(void)
{
	kvc_reclaim_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!kvc_reclaim_wq)
		return -ENOMEM;
	kvc_caller_wq = alloc_workqueue(KBUILD_MODNAME "_caller", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!kvc_caller_wq) {
		destroy_workqueue(kvc_reclaim_wq);
		return -ENOMEM;
	}
	return 0;
}

void kvc_workqueues_exit(void)
{
	destroy_workqueue(kvc_caller_wq);
	destroy_workqueue(kvc_reclaim_wq);
}
