/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers of the commands on sets. See also elements/handlers.h. */
#ifndef COMMANDS_SETS_HANDLERS_H
#define COMMANDS_SETS_HANDLERS_H

#include "commands/collections.h"

/* combine.c */
void use_sdiff(struct call *call);
void use_sinter(struct call *call);
void use_sintercard(struct call *call);
void use_sunion(struct call *call);

/* set.c */
void use_sadd(struct call *call);
void use_smembers(struct call *call);
void use_smismember(struct call *call);
void use_smove(struct call *call);

#endif
