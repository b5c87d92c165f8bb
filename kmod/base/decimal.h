/* SPDX-License-Identifier: GPL-2.0-only */
/* Strict decimal numbers. kstrtoll() would take "+1", "01" and a newline. */
#ifndef KVC_DECIMAL_H
#define KVC_DECIMAL_H

#include <linux/types.h>

#define KVC_DECIMAL_MAX 20	/* characters of an s64 */

int kvc_parse_digits(const char *text, size_t len, u64 *number);
const char *kvc_format_decimal(char text[KVC_DECIMAL_MAX], s64 number);
int kvc_parse_decimal(const char *text, size_t len, s64 *number);

#endif
