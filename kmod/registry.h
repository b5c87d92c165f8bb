/* SPDX-License-Identifier: GPL-2.0-only */
/* The default cache and the named ones (tenants), each with its device. */
#ifndef KVC_REGISTRY_H
#define KVC_REGISTRY_H

#include "cache.h"

struct kvcache *kvc_registry_init(const struct kvc_config_change *change);
void kvc_registry_exit(void);

#endif
