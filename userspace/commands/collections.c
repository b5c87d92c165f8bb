// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "collections.h"

void run_on_collections(struct call *call)
{
	struct workspace workspace = {
		.txn = call->cache, .for_writing = call->command->flags & COMMAND_WRITE,
	};
	int err;

	call->workspace = &workspace;
	call->reply_start = call->reply->bytes.len;
	call->command->use(call);
	if (call->reply->bytes.failed)
		workspace_fail(&workspace, -ENOMEM);
	err = call->failed ? workspace.err : workspace_save(&workspace);
	workspace_release(&workspace);
	call->workspace = NULL;
	if (!err)
		return;
	call->reply->bytes.len = call->reply_start;
	call->failed = false;
	call_fail_errno(call, err);
}

void call_reply_bulk(struct call *call, struct slice bytes)
{
	if (call->reply->bytes.len - call->reply_start + bytes.len > call->plan->values_max_bytes)
		workspace_fail(call->workspace, -EMSGSIZE);
	else
		reply_bulk(call->reply, bytes);
}
