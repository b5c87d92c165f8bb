/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Glob patterns as Redis reads them. lib/glob.c has other classes and stops at a NUL.
 * Userspace builds this too, so that HSCAN and its like match as SCAN does.
 */
#ifndef KVC_GLOB_H
#define KVC_GLOB_H

#include <linux/types.h>
#ifndef __KERNEL__
#include <stdbool.h>
#include <stddef.h>
#endif

bool kvc_glob_match(const __u8 *pattern, __u32 pattern_len, const __u8 *text, __u32 text_len);

#endif
