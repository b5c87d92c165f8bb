// SPDX-License-Identifier: GPL-2.0-only
#include "base/glob.h"

/* @at is just past the '['. A class that is not closed runs to the pattern's end. */
static bool class_matches(const __u8 **at, const __u8 *end, __u8 byte)
{
	const __u8 *p = *at;
	bool negated = p < end && *p == '^';
	bool found = false;

	for (p += negated; p < end && *p != ']'; p++) {
		if (*p == '\\' && end - p >= 2) {
			found |= *++p == byte;
		} else if (end - p >= 3 && p[1] == '-') {
			found |= (byte >= p[0] && byte <= p[2]) || (byte >= p[2] && byte <= p[0]);
			p += 2;
		} else {
			found |= *p == byte;
		}
	}
	*at = p + (p < end);
	return found != negated;
}

/* Steps over one element of the pattern, which is not a '*'. */
static bool element_matches(const __u8 **at, const __u8 *end, __u8 byte)
{
	__u8 element = *(*at)++;

	if (element == '?')
		return true;
	if (element == '[')
		return class_matches(at, end, byte);
	if (element == '\\' && *at < end)
		element = *(*at)++;
	return element == byte;
}

/*
 * Every element but '*' takes exactly one byte, so after a mismatch only the
 * last '*' need take more: the time is at most the product of the two lengths.
 */
bool kvc_glob_match(const __u8 *pattern, __u32 pattern_len, const __u8 *text, __u32 text_len)
{
	const __u8 *end = pattern + pattern_len;
	const __u8 *after_star = NULL;
	__u32 at = 0, star_at = 0;

	if (!text_len)
		return !pattern_len || (pattern_len == 1 && *pattern == '*');

	while (at < text_len) {
		if (pattern < end && *pattern == '*') {
			after_star = ++pattern;
			star_at = at;
			if (pattern == end)
				return true;
		} else if (pattern < end && element_matches(&pattern, end, text[at])) {
			at++;
		} else if (after_star) {
			pattern = after_star;
			at = ++star_at;
		} else {
			return false;
		}
	}
	while (pattern < end && *pattern == '*')
		pattern++;
	return pattern == end;
}
