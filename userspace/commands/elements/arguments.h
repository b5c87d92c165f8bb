/* SPDX-License-Identifier: GPL-2.0-only */
/* Kinds of argument that commands on several types of collection take. */
#ifndef COMMANDS_ELEMENTS_ARGUMENTS_H
#define COMMANDS_ELEMENTS_ARGUMENTS_H

#include "commands/call.h"

/* As call_int(), each checks argument @index, and fails the call and returns false if it is bad. */

/* @complaint follows "ERR " if the argument is no integer or is below @min. */
bool call_int_from(struct call *call, size_t index, int64_t min, const char *complaint,
		   int64_t *out);
/* An integer whose sign gives a direction or a mode, and which can be negated. */
bool call_signed_count(struct call *call, size_t index, int64_t *out);
/* How many elements to pop. */
bool call_pop_count(struct call *call, size_t index, int64_t *out);
/* How many keys follow. The caller checks that they do. */
bool call_numkeys(struct call *call, size_t index, int64_t *out);
/* One of the two words that name a collection's ends. Sets @from_end if it is the second. */
bool call_end(struct call *call, size_t index, bool *from_end);

#endif
