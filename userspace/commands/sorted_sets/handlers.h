/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers of the commands on sorted sets. See also elements/handlers.h. */
#ifndef COMMANDS_SORTED_SETS_HANDLERS_H
#define COMMANDS_SORTED_SETS_HANDLERS_H

#include "commands/collections.h"

/* add.c */
void use_zadd(struct call *call);
void use_zincrby(struct call *call);

/* combine.c */
void use_zdiff(struct call *call);
void use_zdiffstore(struct call *call);
void use_zinter(struct call *call);
void use_zintercard(struct call *call);
void use_zinterstore(struct call *call);
void use_zunion(struct call *call);
void use_zunionstore(struct call *call);

/* count.c */
void use_zcount(struct call *call);
void use_zlexcount(struct call *call);
void use_zrank(struct call *call);
void use_zrevrank(struct call *call);

/* range.c */
void use_zrange(struct call *call);
void use_zrangebylex(struct call *call);
void use_zrangebyscore(struct call *call);
void use_zrangestore(struct call *call);
void use_zrevrange(struct call *call);
void use_zrevrangebylex(struct call *call);
void use_zrevrangebyscore(struct call *call);

/* remove.c */
void use_zmpop(struct call *call);
void use_zpopmax(struct call *call);
void use_zpopmin(struct call *call);
void use_zremrangebylex(struct call *call);
void use_zremrangebyrank(struct call *call);
void use_zremrangebyscore(struct call *call);

#endif
