/* SPDX-License-Identifier: GPL-2.0-only */
/* The option --copies, which bench and replay share. A size of 0 means no copies. */
#ifndef KVCTL_TOOLS_COPIES_H
#define KVCTL_TOOLS_COPIES_H

#include <kvcache.h>

/* These exit with a usage error if the size is bad, or no copy is kept of such a value. */
uint64_t copies_parse(const char *text);
void copies_check_value_size(uint64_t value_size);

/* Returns an exit status, and prints why it failed. */
int copies_keep(struct kvcache *cache, uint64_t bytes);

#endif
