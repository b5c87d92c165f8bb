/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers of the commands on lists. See also elements/handlers.h. */
#ifndef COMMANDS_LISTS_HANDLERS_H
#define COMMANDS_LISTS_HANDLERS_H

#include "commands/collections.h"

/* ends.c */
void use_lmove(struct call *call);
void use_lmpop(struct call *call);
void use_lpop(struct call *call);
void use_lpush(struct call *call);
void use_lpushx(struct call *call);
void use_rpop(struct call *call);
void use_rpoplpush(struct call *call);
void use_rpush(struct call *call);
void use_rpushx(struct call *call);

/* index.c */
void use_lindex(struct call *call);
void use_lrange(struct call *call);
void use_lset(struct call *call);
void use_ltrim(struct call *call);

/* search.c */
void use_linsert(struct call *call);
void use_lpos(struct call *call);
void use_lrem(struct call *call);

#endif
