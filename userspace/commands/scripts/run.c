// SPDX-License-Identifier: GPL-2.0-only
/* Compiling a script and running it, and the text of the error that ends one. */
#include <errno.h>

#include "lua/sandbox.h"
#include "run.h"

/* Pushes the script as a function, or else replies with the mistake in it and returns false. */
static bool push_function(lua_State *lua, struct script_run *run)
{
	const struct script *script = run->script;

	lua_getfield(lua, VM_KEPT, script->sha);
	if (!lua_isnil(lua, -1))
		return true;
	if (sandbox_load(lua, script->source, "@user_script")) {
		lua_pushfstring(lua, "ERR Error compiling script (new function): %s",
				lua_tostring(lua, -1));
		value_wrap(lua, "err");
		result_write(lua, run);
		run->has_mistake = true;
		return false;
	}
	lua_pushvalue(lua, -1);
	lua_setfield(lua, VM_KEPT, script->sha);
	return true;
}

/* Pushes the text of the error that is the first argument. */
static void push_message(lua_State *lua)
{
	if (lua_istable(lua, 1)) {
		vm_push_field(lua, "err");
		if (!lua_isstring(lua, -1))
			lua_pushliteral(lua, "ERR unknown error");
		return;
	}
	lua_getglobal(lua, "tostring");
	lua_pushvalue(lua, 1);
	lua_call(lua, 1, 1);
	lua_pushfstring(lua, "ERR %s", lua_tostring(lua, -1));
}

/*
 * Lua calls this for an error that the script does not catch, while the stack still shows where it
 * came from. If that is a C function, such as error() or redis.call(), its caller is named.
 */
static int describe_error(lua_State *lua)
{
	const struct script *script = lua_touserdata(lua, lua_upvalueindex(1));
	lua_Debug place = { .source = "?" };

	for (int level = 1; level <= 2 && lua_getstack(lua, level, &place); level++) {
		lua_getinfo(lua, "Sl", &place);
		if (strcmp(place.what, "C") != 0)
			break;
	}
	push_message(lua);
	lua_pushfstring(lua, "%s script: %s, on %s:%d.", lua_tostring(lua, -1), script->sha,
			place.source, place.currentline);
	return 1;
}

static void set_global_list(lua_State *lua, const char *name, const struct slice *words,
			    size_t count)
{
	lua_createtable(lua, (int)count, 0);
	for (size_t i = 0; i < count; i++) {
		vm_push_slice(lua, words[i]);
		lua_rawseti(lua, -2, (int)i + 1);
	}
	lua_setfield(lua, VM_GLOBALS, name);
}

static void compile(lua_State *lua, void *run)
{
	push_function(lua, run);
}

static void execute(lua_State *lua, void *context)
{
	struct script_run *run = context;
	const struct call *call = run->call;
	size_t first_argument = FIRST_KEY + run->key_count;
	int status;

	lua_pushlightuserdata(lua, (void *)run->script);
	lua_pushcclosure(lua, describe_error, 1);
	if (!push_function(lua, run))
		return;
	set_global_list(lua, "KEYS", call->argv + FIRST_KEY, run->key_count);
	set_global_list(lua, "ARGV", call->argv + first_argument, call->argc - first_argument);
	status = lua_pcall(lua, 0, 1, VM_KEPT + 1);
	/* Any other status means that describe_error() could not run. */
	if (status && status != LUA_ERRRUN)
		lua_pushfstring(lua, "ERR %s", lua_tostring(lua, -1));
	if (status)
		value_wrap(lua, "err");
	result_write(lua, run);
}

/*
 * A script's reads may be of different moments until they are validated, and it could loop for ever
 * on values that never stood together. So one that takes long is validated as it goes, and does not
 * wait for the time limit to start again.
 */
static int check(void *context)
{
	const struct script_run *run = context;
	int err;

	if (run->err)
		return run->err;
	err = kvcache_validate(run->call->cache);
	return err == -EAGAIN ? -ERESTART : err;
}

static void run_job(struct script_run *run, void (*work)(lua_State *lua, void *run))
{
	struct service *service = run->call->session->service;
	struct vm_job job = {
		.open = api_open,
		.run = work,
		.check = check,
		.arg = run,
		.deadline_ms = scripts_deadline_ms(service),
		.memory_bytes = service->config.scripts.memory_bytes,
	};
	int err;

	run->scripts = &service->scripts;
	run->scripts->reply.resp3 = false;
	run->scripts->plan.deadline_ms = job.deadline_ms;
	api_set_run(run);
	err = vm_run(&job);
	api_set_run(NULL);
	run->call->plan->err = run->err ?: err;
	/* call_prepare() forgets the plan's error after a failed call, and the step would go on. */
	run->call->failed = run->has_mistake && !run->call->plan->err;
}

bool script_compile(struct call *call, const struct script *script)
{
	run_job(&(struct script_run){ .call = call, .script = script }, compile);
	return !call->failed && !call->plan->err;
}

void script_execute(struct call *call, const struct script *script, size_t key_count,
		    bool read_only)
{
	struct script_run run = {
		.call = call, .script = script, .key_count = key_count, .read_only = read_only,
	};

	run_job(&run, execute);
}
