// SPDX-License-Identifier: GPL-2.0-only
/* The table "redis", through which a script calls commands, and Redis's form of pcall(). */
#include <errno.h>
#include <sha1.h>

#include "commands/lookup.h"
#include "lua/guard.h"
#include "resp/number.h"
#include "run.h"

enum log_level { LEVEL_DEBUG, LEVEL_VERBOSE, LEVEL_NOTICE, LEVEL_WARNING };
enum replication { REPL_NONE, REPL_AOF, REPL_REPLICA, REPL_ALL };

static struct script_run *running;

void api_set_run(struct script_run *run)
{
	running = run;
}

/* Pushes an error as Redis has them: a table with the field "err". */
static int push_error(lua_State *lua, const char *text)
{
	lua_pushstring(lua, text);
	value_wrap(lua, "err");
	return 1;
}

static int raise_error(lua_State *lua, const char *text)
{
	push_error(lua, text);
	return lua_error(lua);
}

/* Makes each argument a string. Returns NULL, or the error if they are no command's words. */
static const char *convert_arguments(lua_State *lua)
{
	int count = lua_gettop(lua);

	if (!count)
		return "ERR Please specify at least one argument for this redis lib call";
	for (int i = 1; i <= count; i++) {
		int type = lua_type(lua, i);
		char text[DOUBLE_TEXT_BYTES];

		/* Lua's own conversion would keep only 14 digits. */
		if (type == LUA_TNUMBER) {
			vm_push_slice(lua, format_double(text, lua_tonumber(lua, i)));
			lua_replace(lua, i);
		} else if (type != LUA_TSTRING) {
			return "ERR Lua redis lib command arguments must be strings or integers";
		}
	}
	return NULL;
}

/* Its words are the arguments, which must be strings. */
static struct request request_of(lua_State *lua)
{
	struct args *args = &running->scripts->args;
	int count = lua_gettop(lua);

	args->argc = 0;
	for (int i = 1; i <= count; i++) {
		struct slice word = vm_slice(lua, i);

		guard_pause();
		if (args_push(args, word))
			guard_stop(-ENOMEM);
		guard_resume();
	}
	return (struct request){ args->argv, args->argc };
}

/* Runs a command, and pushes its reply. Returns whether that is an error. */
static bool push_command_reply(lua_State *lua)
{
	const struct reply *reply = &running->scripts->reply;
	const char *mistake = convert_arguments(lua);
	struct request request;
	struct slice bytes;

	if (mistake)
		return push_error(lua, mistake);
	/*
	 * A lost attempt first gets an ordinary error, since a stop costs a new interpreter, and
	 * conflicts are common. This script has caught that error, and gone on.
	 */
	if (running->err)
		guard_stop(running->err);
	request = request_of(lua);
	guard_pause();
	dispatch(running, request);
	guard_resume();
	if (running->err)
		raise_error(lua, "ERR the transaction is lost");
	lua_settop(lua, 0);
	bytes = buffer_slice(&reply->bytes);
	value_push(lua, &bytes, reply->resp3);
	return reply->bytes.data[0] == RESP_ERROR;
}

static int redis_call(lua_State *lua)
{
	return push_command_reply(lua) ? lua_error(lua) : 1;
}

static int redis_pcall(lua_State *lua)
{
	push_command_reply(lua);
	return 1;
}

/* There are no ACLs, so a script may run any command that exists. */
static int redis_acl_check_cmd(lua_State *lua)
{
	const char *mistake = convert_arguments(lua);
	const struct command *command;

	if (mistake)
		return raise_error(lua, mistake);
	command = command_find(request_of(lua));
	if (!command)
		return raise_error(lua, "ERR Invalid command passed to redis.acl_check_cmd()");
	if (!command_takes(command, lua_gettop(lua)))
		return raise_error(lua, "ERR Wrong number of args for redis.acl_check_cmd()");
	lua_pushboolean(lua, true);
	return 1;
}

static bool has_one_string(lua_State *lua)
{
	return lua_gettop(lua) == 1 && lua_type(lua, 1) == LUA_TSTRING;
}

/* The first word is the error's code. A text of one word gets the code ERR. */
static int redis_error_reply(lua_State *lua)
{
	const char *text, *space;

	if (!has_one_string(lua))
		return push_error(lua, "ERR wrong number or type of arguments");
	text = lua_tostring(lua, 1);
	text += *text == '-';
	space = strchr(text, ' ');
	vm_push_slice(lua, space ? (struct slice){ text, space + 1 - text } : slice_of("ERR "));
	text = space ? space + 1 : text;
	vm_push_slice(lua, slice_chomp(slice_of(text + strspn(text, "\r\n"))));
	lua_concat(lua, 2);
	value_wrap(lua, "err");
	return 1;
}

static int redis_status_reply(lua_State *lua)
{
	if (!has_one_string(lua))
		return push_error(lua, "ERR wrong number or type of arguments");
	value_wrap(lua, "ok");
	return 1;
}

static int redis_sha1hex(lua_State *lua)
{
	char sha[SHA_DIGITS + 1];
	struct slice text;

	if (lua_gettop(lua) != 1)
		return raise_error(lua, "ERR wrong number of arguments");
	text = vm_slice(lua, 1);
	lua_pushstring(lua, SHA1Data((const uint8_t *)text.data, text.len, sha));
	return 1;
}

static int redis_setresp(lua_State *lua)
{
	int64_t version = double_to_int(lua_tonumber(lua, 1));

	if (lua_gettop(lua) != 1)
		return raise_error(lua, "ERR redis.setresp() requires one argument.");
	if (version != 2 && version != 3)
		return raise_error(lua, "ERR RESP version must be 2 or 3.");
	running->scripts->reply.resp3 = version == 3;
	return 0;
}

/* As a Redis with its default settings, this leaves out the two lower levels. */
static int redis_log(lua_State *lua)
{
	int64_t level = double_to_int(lua_tonumber(lua, 1));
	int count = lua_gettop(lua);
	luaL_Buffer words;
	struct slice line;

	if (count < 2)
		return raise_error(lua, "ERR redis.log() requires two arguments or more.");
	if (!lua_isnumber(lua, 1))
		return raise_error(lua, "ERR First argument must be a number (log level).");
	if (level < LEVEL_DEBUG || level > LEVEL_WARNING)
		return raise_error(lua, "ERR Invalid log level.");
	if (level < LEVEL_NOTICE)
		return 0;
	luaL_buffinit(lua, &words);
	for (int i = 2; i <= count; i++) {
		struct slice word = vm_slice(lua, i);

		luaL_addstring(&words, i > 2 && word.data ? " " : "");
		luaL_addlstring(&words, word.data, word.len);
	}
	luaL_pushresult(&words);
	line = vm_slice(lua, -1);
	guard_pause();
	scripts_log(running->scripts, line);
	guard_resume();
	return 0;
}

/* There are no replicas and no debugger. These four answer as Redis does when it has none. */

static int redis_set_repl(lua_State *lua)
{
	if (lua_gettop(lua) != 1)
		return raise_error(lua, "ERR redis.set_repl() requires one argument.");
	if (double_to_int(lua_tonumber(lua, 1)) & ~(int64_t)REPL_ALL)
		return raise_error(lua,
				   "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.");
	return 0;
}

static int redis_replicate_commands(lua_State *lua)
{
	lua_pushboolean(lua, true);
	return 1;
}

static int redis_breakpoint(lua_State *lua)
{
	lua_pushboolean(lua, false);
	return 1;
}

static int redis_debug(lua_State *lua __attribute__((unused)))
{
	return 0;
}

/* As Lua's pcall(), but an error that is a table with the field "err" gives that field. */
static int protected_call(lua_State *lua)
{
	bool failed;

	luaL_checkany(lua, 1);
	failed = lua_pcall(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0);
	if (failed && lua_istable(lua, -1)) {
		vm_push_field(lua, "err");
		lua_remove(lua, lua_isstring(lua, -1) ? -2 : -1);
	}
	lua_pushboolean(lua, !failed);
	lua_insert(lua, 1);
	return lua_gettop(lua);
}

static const luaL_Reg functions[] = {
	{ "acl_check_cmd", redis_acl_check_cmd },
	{ "breakpoint", redis_breakpoint },
	{ "call", redis_call },
	{ "debug", redis_debug },
	{ "error_reply", redis_error_reply },
	{ "log", redis_log },
	{ "pcall", redis_pcall },
	{ "replicate_commands", redis_replicate_commands },
	{ "set_repl", redis_set_repl },
	{ "setresp", redis_setresp },
	{ "sha1hex", redis_sha1hex },
	{ "status_reply", redis_status_reply },
	{ 0 }
};

static const struct {
	const char *name;
	int value;
} constants[] = {
	{ "LOG_DEBUG", LEVEL_DEBUG },
	{ "LOG_VERBOSE", LEVEL_VERBOSE },
	{ "LOG_NOTICE", LEVEL_NOTICE },
	{ "LOG_WARNING", LEVEL_WARNING },
	{ "REDIS_VERSION_NUM", REDIS_VERSION_NUMBER },
	{ "REPL_NONE", REPL_NONE },
	{ "REPL_AOF", REPL_AOF },
	{ "REPL_REPLICA", REPL_REPLICA },
	{ "REPL_SLAVE", REPL_REPLICA },
	{ "REPL_ALL", REPL_ALL },
};

void api_open(lua_State *lua)
{
	lua_register(lua, "pcall", protected_call);
	luaL_register(lua, "redis", functions);
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
		lua_pushinteger(lua, constants[i].value);
		lua_setfield(lua, -2, constants[i].name);
	}
	lua_pushliteral(lua, REDIS_VERSION);
	lua_setfield(lua, -2, "REDIS_VERSION");
}
