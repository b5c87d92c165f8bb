// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "requests.h"

void send_name(const char *name, size_t arguments)
{
	send_literal("*");
	send_number(1 + arguments);
	send_literal("\r\n");
	send_bulk(name, strlen(name));
}

void send_key(char family, uint64_t number)
{
	struct key key = key_of(family, number);

	send_bulk(&key, KEY_LEN);
}

void send_on_key(const char *name, char family, uint64_t number, const char *argument)
{
	send_name(name, argument ? 2 : 1);
	send_key(family, number);
	if (argument)
		send_bulk(argument, strlen(argument));
}

void receive_replies(size_t count)
{
	for (; count; count--) {
		const char *line = receive_line();

		if (line[0] == '-' || line[1] == '-')
			die("%s replied \"%s\"", store->name, line);
		if (*line == '*')
			count += strtoul(line + 1, NULL, 10);
		else if (*line == '$')
			receive_value(strtoul(line + 1, NULL, 10));
	}
}
