// SPDX-License-Identifier: GPL-2.0-only
/* EVAL, EVALSHA, their read-only forms, SCRIPT and FUNCTION FLUSH. */
#include <errno.h>
#include <sha1.h>

#include "commands/render.h"
#include "handlers.h"
#include "run.h"
#include "shebang.h"

static struct script_cache *cache_of(const struct call *call)
{
	return &call->session->service->scripts.cache;
}

static bool scripts_are_on(struct call *call)
{
	return !call->session->service->config.scripts.off ||
	       call_fail(call, "ERR scripts are turned off by kvcache-gateway's --no-scripts");
}

/* Returns the script with this text. A new one joins @list. On an error it returns NULL. */
static struct script *find_or_add(struct call *call, struct slice text, struct script_list *list)
{
	struct script_cache *cache = cache_of(call);
	struct script new = { .source = text }, *script;

	if (text.len > cache->list_max_bytes) {
		call_fail(call, "ERR the script is longer than %zu bytes: raise --script-cache",
			  cache->list_max_bytes);
		return NULL;
	}
	SHA1Data((const uint8_t *)text.data, text.len, new.sha);
	script = script_cache_find(cache, slice_of(new.sha));
	if (script)
		return script;
	if (!shebang_parse(call, &new) || !script_compile(call, &new))
		return NULL;
	script = script_cache_add(cache, &new, list);
	if (!script)
		call_fail_errno(call, -ENOMEM);
	return script;
}

static bool parse_key_count(struct call *call, int64_t *count)
{
	if (!call_int(call, 2, count))
		return false;
	if (*count < 0)
		return call_fail(call, "ERR Number of keys can't be negative");
	return (size_t)*count <= call->argc - FIRST_KEY ||
	       call_fail(call, "ERR Number of keys can't be greater than number of args");
}

static void evaluate(struct call *call, struct script *script, size_t key_count)
{
	bool read_only = !(call->command->flags & COMMAND_WRITE);

	script_cache_move(cache_of(call), script, script->list);
	if (read_only && script->access == SCRIPT_WRITES)
		call_fail(call, "ERR Can not execute a script with write flag using *_ro command.");
	else
		script_execute(call, script, key_count,
			       read_only || script->access == SCRIPT_NO_WRITES);
}

void run_eval(struct call *call)
{
	struct script *script;
	int64_t key_count;

	if (!scripts_are_on(call) || !parse_key_count(call, &key_count))
		return;
	script = find_or_add(call, call->argv[1], &cache_of(call)->evaluated);
	if (script)
		evaluate(call, script, key_count);
}

void run_evalsha(struct call *call)
{
	struct script *script = script_cache_find(cache_of(call), call->argv[1]);
	int64_t key_count = 0;

	/* Redis checks the length of the SHA-1 first, and looks for the script last. */
	if (!scripts_are_on(call) ||
	    (call->argv[1].len == SHA_DIGITS && !parse_key_count(call, &key_count)))
		return;
	if (script)
		evaluate(call, script, key_count);
	else
		call_fail(call, "NOSCRIPT No matching script. Please use EVAL.");
}

void run_script_load(struct call *call)
{
	struct script_cache *cache = cache_of(call);
	struct script *script;

	if (!scripts_are_on(call))
		return;
	script = find_or_add(call, call->argv[2], &cache->loaded);
	if (!script)
		return;
	script_cache_move(cache, script, &cache->loaded);
	reply_string(call->reply, script->sha);
}

void run_script_exists(struct call *call)
{
	reply_array(call->reply, call->argc - 2);
	for (size_t i = 2; i < call->argc; i++)
		reply_integer(call->reply, !!script_cache_find(cache_of(call), call->argv[i]));
}

static bool flush_option_is_good(const struct call *call)
{
	return call->argc == 2 || (call->argc == 3 && (slice_is(call->argv[2], "sync") ||
						       slice_is(call->argv[2], "async")));
}

void run_script_flush(struct call *call)
{
	if (!flush_option_is_good(call)) {
		call_fail(call, "ERR SCRIPT FLUSH only support SYNC|ASYNC option");
		return;
	}
	scripts_flush(call->session->service);
	render_ok(call);
}

/* No request is read while a script runs. One that runs for too long is stopped instead. */
void run_script_kill(struct call *call)
{
	call_fail(call, "NOTBUSY No scripts in execution right now.");
}

/* kvcache has no functions, but test harnesses flush them and expect OK. */
void run_function_flush(struct call *call)
{
	if (flush_option_is_good(call))
		render_ok(call);
	else
		call_fail_syntax(call);
}
