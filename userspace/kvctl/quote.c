// SPDX-License-Identifier: GPL-2.0-only
/* Escaping bytes, and shortening sizes and counts, for people to read. */
#include "quote.h"
#include "resp/number.h"

#define ESCAPE_SIZE	sizeof("\\xff")
#define QUOTED_MAX	40	/* bytes that quoted() shows; each may become four */

/* From here, a figure would print as "1000.0", which is too wide for a table's column. */
#define ROUNDS_TO_1000	999.95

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

void print_bytes(struct slice bytes)
{
	fwrite(bytes.data, 1, bytes.len, stdout);
}

void print_quoted(FILE *out, struct slice bytes)
{
	fputc('"', out);
	for (size_t i = 0; i < bytes.len; i++)
		print_escaped(out, bytes.data[i]);
	fputc('"', out);
}

void print_sanitized(FILE *out, struct slice text)
{
	const unsigned char *bytes = (const unsigned char *)text.data;

	for (size_t i = 0; i < text.len; i++) {
		/* U+0080 to U+009F, which UTF-8 starts with 0xc2, are control characters too. */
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

struct label size_label(uint64_t bytes)
{
	static const struct number_format format = {
		.exact_below = 1024, .exact_unit = "B",
		.units = "KMGTPE", .step = 1024, .next_unit_at = ROUNDS_TO_1000, .decimals = 1,
	};
	struct label label;

	format_number(label.text, sizeof(label.text), bytes, &format);
	return label;
}

struct label count_label(uint64_t count)
{
	static const struct number_format format = {
		.exact_below = 100000, .exact_unit = "",
		.units = "kMGTPE", .step = 1000, .next_unit_at = ROUNDS_TO_1000, .decimals = 1,
	};
	struct label label;

	format_number(label.text, sizeof(label.text), count, &format);
	return label;
}
