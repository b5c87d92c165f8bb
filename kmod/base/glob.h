/* SPDX-License-Identifier: GPL-2.0-only */
/* Glob patterns as Redis reads them. lib/glob.c has other classes and stops at a NUL. */
#ifndef KVC_GLOB_H
#define KVC_GLOB_H

#include <linux/types.h>

bool kvc_glob_match(const u8 *pattern, u32 pattern_len, const u8 *text, u32 text_len);

#endif
