/* SPDX-License-Identifier: GPL-2.0-only */
/* Why an allocation of the current task has failed, as far as the zones' watermarks tell. */
#ifndef KVC_WATERMARKS_H
#define KVC_WATERMARKS_H

#include <linux/nodemask.h>

void kvc_watermarks_starved_nodes(nodemask_t *nodes);
bool kvc_watermarks_wait_for_room(const nodemask_t *nodes);

#endif
