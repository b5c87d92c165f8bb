/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving memory back when the host runs short. */
#ifndef KVC_PRESSURE_H
#define KVC_PRESSURE_H

#include "cache.h"

int kvc_pressure_init(struct kvcache *cache);
void kvc_pressure_destroy(struct kvcache *cache);

#endif
