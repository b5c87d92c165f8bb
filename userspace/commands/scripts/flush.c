// SPDX-License-Identifier: GPL-2.0-only
/* SCRIPT FLUSH and FUNCTION FLUSH. */
#include "commands/render.h"
#include "handlers.h"

/* kvcache has no scripts or functions, but test harnesses flush them and expect OK. */
void run_flush_scripts(struct call *call)
{
	if (call->argc == 2 || (call->argc == 3 && (slice_is(call->argv[2], "sync") ||
						    slice_is(call->argv[2], "async"))))
		render_ok(call);
	else
		call_fail_syntax(call);
}
