// SPDX-License-Identifier: GPL-2.0-only
/* Computing a key's hash slot, and parsing the reply to CLUSTER NODES. */
#include <stdlib.h>

#include "cluster.h"

/* The columns of a line of CLUSTER NODES. Every word from SLOTS on names slots. */
enum { ID, ADDRESS, FLAGS, PRIMARY, PING, PONG, EPOCH, LINK, SLOTS };

/* Redis's hash tags: only the text between the first '{' and the next '}' is hashed, if any. */
static struct slice hashed_part(struct slice key)
{
	const char *open = memchr(key.data, '{', key.len);
	const char *close = open ? memchr(open, '}', key.data + key.len - open) : NULL;

	return close && close > open + 1 ? (struct slice){ open + 1, close - open - 1 } : key;
}

/* The hash is CRC-16/XMODEM. */
unsigned int cluster_slot(struct slice key)
{
	struct slice part = hashed_part(key);
	uint16_t crc = 0;

	for (size_t i = 0; i < part.len; i++) {
		crc ^= (unsigned char)part.data[i] << 8;
		for (int bit = 0; bit < 8; bit++)
			crc = (crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0);
	}
	return crc % CLUSTER_SLOTS;
}

/* "7" and "7-9" are owned. "[7-<-ID]" is on its way in, and "[7->-ID]" on its way out. */
static void parse_slots(struct cluster_member *member, const char *word)
{
	bool moves = *word == '[';
	char *end;
	unsigned long first = strtoul(word + moves, &end, 10);
	unsigned long last = !moves && *end == '-' ? strtoul(end + 1, NULL, 10) : first;
	bool *slots = moves ? member->imports : member->owns;

	if (moves && !strstr(word, "-<-"))
		return;
	member->has_slots = true;
	for (unsigned long slot = first; slot <= last && slot < CLUSTER_SLOTS; slot++)
		slots[slot] = true;
}

static bool parse_member(const struct redis *origin, char *line, struct cluster_member *member)
{
	const char *columns[SLOTS];

	for (size_t i = 0; i < SLOTS; i++) {
		if (!line)
			return false;
		columns[i] = strsep(&line, " ");
	}
	*member = (struct cluster_member){
		.is_myself = strstr(columns[FLAGS], "myself"),
		.is_primary = strstr(columns[FLAGS], "master"),
		.is_down = strstr(columns[FLAGS], ",fail") || strstr(columns[FLAGS], "noaddr") ||
			   strcmp(columns[LINK], "connected") != 0,
	};
	while (line)
		parse_slots(member, strsep(&line, " "));
	return redis_parse_address(origin, columns[ADDRESS], &member->address);
}

bool cluster_next_member(const struct redis *origin, char **table, struct cluster_member *member)
{
	while (*table)
		if (parse_member(origin, strsep(table, "\n"), member))
			return true;
	return false;
}
