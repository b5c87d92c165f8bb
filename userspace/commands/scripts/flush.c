// SPDX-License-Identifier: GPL-2.0-only
/* SCRIPT FLUSH and FUNCTION FLUSH. */
#include "commands/render.h"
#include "handlers.h"

/* There are never any scripts or functions, and test harnesses clear them. */
void run_flush_scripts(struct call *call)
{
	if (call->argc == 2 || (call->argc == 3 && (slice_is(call->argv[2], "sync") ||
						    slice_is(call->argv[2], "async"))))
		render_ok(call);
	else
		call_fail_syntax(call);
}
