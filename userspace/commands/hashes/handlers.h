/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers of the commands on hashes. See also elements/handlers.h. */
#ifndef COMMANDS_HASHES_HANDLERS_H
#define COMMANDS_HASHES_HANDLERS_H

#include "commands/collections.h"

/* counter.c */
void use_hincrby(struct call *call);
void use_hincrbyfloat(struct call *call);

/* hash.c */
void use_hgetall(struct call *call);
void use_hgetdel(struct call *call);
void use_hkeys(struct call *call);
void use_hmset(struct call *call);
void use_hset(struct call *call);
void use_hsetnx(struct call *call);
void use_hstrlen(struct call *call);
void use_hvals(struct call *call);

#endif
