// SPDX-License-Identifier: GPL-2.0-only
/* The replies that several commands share. */
#include "render.h"

void render_ok(struct call *call)
{
	reply_status(call->reply, "OK");
}

void render_applied(struct call *call)
{
	reply_integer(call->reply, call_applied(call));
}

void render_data(struct call *call)
{
	reply_bulk(call->reply, call_data(call, call_results(call)));
}

int64_t count_found(const struct call *call)
{
	int64_t found = 0;

	for (size_t i = 0; i < call->op_count; i++)
		found += !!(call_results(call)[i].flags & KVCACHE_R_FOUND);
	return found;
}

void render_found_count(struct call *call)
{
	reply_integer(call->reply, count_found(call));
}

void render_length(struct call *call)
{
	reply_integer(call->reply, call_results(call)->value_len);
}

void render_number(struct call *call)
{
	reply_integer(call->reply, call_results(call)->number);
}

void render_number_if_found(struct call *call)
{
	if (call_found(call))
		render_number(call);
	else
		reply_null(call->reply);
}

static void put_value(struct call *call, const struct kvcache_result *result)
{
	if (result->flags & KVCACHE_R_FOUND)
		reply_bulk(call->reply, call_data(call, result));
	else
		reply_null(call->reply);
}

void render_value(struct call *call)
{
	put_value(call, call_results(call));
}

void render_elements(struct call *call)
{
	for (size_t i = 0; i < call->op_count; i++)
		put_value(call, &call_results(call)[i]);
}

void render_values(struct call *call)
{
	reply_array(call->reply, call->op_count);
	render_elements(call);
}
