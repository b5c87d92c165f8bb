/* SPDX-License-Identifier: GPL-2.0-only */
/* The syntax of struct kvcache_op, and the access that each operation needs. */
#ifndef KVC_DECODE_H
#define KVC_DECODE_H

#include <linux/fs.h>

#include "kvcache.h"

int kvc_decode_op(const struct kvcache_op *op, const struct file *file, bool atomic);

#endif
