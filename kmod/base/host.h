/* SPDX-License-Identifier: GPL-2.0-only */
/* How much of the host's memory a cache could use, and taking some of it. */
#ifndef KVC_HOST_H
#define KVC_HOST_H

#include <linux/types.h>

struct page;

s64 kvc_host_usable_bytes(void);
s64 kvc_host_spare_bytes(void);
s64 kvc_host_shortfall_bytes(void);
bool kvc_host_is_low(void);
bool kvc_host_node_has_spare(int node);
bool kvc_host_needs_polling(void);

/* These may sleep, and return NULL on failure. */
struct page *kvc_host_alloc_page(void);
void *kvc_host_kvzalloc(size_t bytes);

void kvc_host_free_page(struct page *page);

#endif
