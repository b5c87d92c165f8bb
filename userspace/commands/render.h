/* SPDX-License-Identifier: GPL-2.0-only */
/* The replies that several commands share. */
#ifndef COMMANDS_RENDER_H
#define COMMANDS_RENDER_H

#include "call.h"

/* How many of the call's operations found their key. */
int64_t count_found(const struct call *call);
void render_ok(struct call *call);
void render_applied(struct call *call);
void render_data(struct call *call);
/* The values of render_values(), without the array's header. */
void render_elements(struct call *call);
void render_found_count(struct call *call);
void render_length(struct call *call);
void render_number(struct call *call);
void render_number_if_found(struct call *call);
void render_value(struct call *call);
void render_values(struct call *call);

#endif
