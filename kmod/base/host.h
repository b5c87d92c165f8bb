/* SPDX-License-Identifier: GPL-2.0-only */
/* How much of the host's memory a cache could use. */
#ifndef KVC_HOST_H
#define KVC_HOST_H

#include <linux/types.h>

s64 kvc_host_usable_bytes(void);
s64 kvc_host_spare_bytes(void);
bool kvc_host_is_low(void);

#endif
