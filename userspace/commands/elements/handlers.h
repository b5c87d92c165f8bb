/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers that serve several types of collection. The command gives the type. */
#ifndef COMMANDS_ELEMENTS_HANDLERS_H
#define COMMANDS_ELEMENTS_HANDLERS_H

#include "commands/collections.h"

/* members.c */
void use_count(struct call *call);
void use_get(struct call *call);
void use_get_many(struct call *call);
void use_has(struct call *call);
void use_remove(struct call *call);

/* random.c */
void use_random(struct call *call);
void use_spop(struct call *call);

/* scan.c */
void use_scan(struct call *call);

#endif
