// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "quote.h"

#define ESCAPE_SIZE	sizeof("\\xff")
#define QUOTED_MAX	40	/* bytes; each may take four in a label */

static int escape(unsigned char byte, char *out)
{
	static const char plain[] = "\\\"\n\r\t\a\b", coded[] = "\\\"nrtab";
	const char *special = memchr(plain, byte, sizeof(plain) - 1);

	if (special)
		return snprintf(out, ESCAPE_SIZE, "\\%c", coded[special - plain]);
	if (byte < ' ' || byte > '~')
		return snprintf(out, ESCAPE_SIZE, "\\x%02x", byte);
	out[0] = (char)byte;
	out[1] = '\0';
	return 1;
}

static void print_escaped(FILE *out, unsigned char byte)
{
	char text[ESCAPE_SIZE];

	escape(byte, text);
	fputs_unlocked(text, out);
}

void print_quoted(FILE *out, struct slice bytes)
{
	fputc('"', out);
	for (size_t i = 0; i < bytes.len; i++)
		print_escaped(out, bytes.data[i]);
	fputc('"', out);
}

void print_harmless(FILE *out, struct slice text)
{
	const unsigned char *bytes = (const unsigned char *)text.data;

	for (size_t i = 0; i < text.len; i++) {
		/* U+0080 to U+009F are controls too. */
		if (bytes[i] == 0xc2 && i + 1 < text.len && bytes[i + 1] < 0xa0) {
			print_escaped(out, bytes[i]);
			print_escaped(out, bytes[++i]);
		} else if (bytes[i] < ' ' || bytes[i] == 0x7f) {
			print_escaped(out, bytes[i]);
		} else {
			fputc(bytes[i], out);
		}
	}
}

struct label quoted(struct slice bytes)
{
	struct label label = { "\"" };
	size_t len = 1;

	for (size_t i = 0; i < bytes.len && i < QUOTED_MAX; i++)
		len += escape(bytes.data[i], label.text + len);
	snprintf(label.text + len, sizeof(label.text) - len, "\"%s",
		 bytes.len > QUOTED_MAX ? "..." : "");
	return label;
}

static struct label scaled(uint64_t number, double step, const char *units)
{
	double value = (double)number / step;
	struct label label;

	for (; value >= 999.95 && units[1]; units++)
		value /= step;
	snprintf(label.text, sizeof(label.text), "%.1f%c", value, *units);
	return label;
}

struct label size_label(uint64_t bytes)
{
	struct label label;

	if (bytes >= 1024)
		return scaled(bytes, 1024, "KMGTPE");
	snprintf(label.text, sizeof(label.text), "%" PRIu64 "B", bytes);
	return label;
}

struct label count_label(uint64_t count)
{
	struct label label;

	if (count >= 100000)
		return scaled(count, 1000, "kMGTPE");
	snprintf(label.text, sizeof(label.text), "%" PRIu64, count);
	return label;
}
