/* SPDX-License-Identifier: GPL-2.0-only */
/* Tab completion at the prompt. */
#ifndef KVCTL_CLIENT_COMPLETE_H
#define KVCTL_CLIENT_COMPLETE_H

#include <kvcache.h>

/* Completes commands, their keywords, and the names of @cache's settings. */
void completion_install(struct kvcache *cache);

#endif
