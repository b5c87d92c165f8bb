// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turning the Lua value that a script returns into its reply.
 *
 * A small value can stand for a vast reply, as a table may hold another many times over. So this
 * runs under the guard, and checks the size as it goes. It reads tables with no metamethod, so no
 * code of the script's runs here.
 */
#include <errno.h>

#include "lua/guard.h"
#include "resp/number.h"
#include "run.h"

/* Enough for any item apart from its text. */
#define ITEM_BYTES	64

/* Makes room for an item with @len bytes of text, so that writing it need not call malloc(). */
static struct reply *room_for(const struct script_run *run, size_t len)
{
	struct reply *reply = run->call->reply;

	if (reply->bytes.len + len > run->scripts->plan.values_max_bytes)
		guard_stop(-ENOMSG);
	guard_pause();
	if (!buffer_reserve(&reply->bytes, len + ITEM_BYTES))
		guard_stop(-ENOMEM);
	guard_resume();
	return reply;
}

/* Writes the string at the top of the stack, up to any NUL, as an item that is one line. */
static void write_line(lua_State *lua, const struct script_run *run, enum resp_type type)
{
	struct slice text = slice_of(lua_tostring(lua, -1));

	reply_line(room_for(run, text.len), type, type == RESP_ERROR ? slice_chomp(text) : text);
}

static bool write_error(lua_State *lua, const struct script_run *run)
{
	write_line(lua, run, RESP_ERROR);
	return true;
}

static bool write_status(lua_State *lua, const struct script_run *run)
{
	write_line(lua, run, RESP_STATUS);
	return true;
}

static bool write_double(lua_State *lua, const struct script_run *run)
{
	reply_double(room_for(run, 0), lua_tonumber(lua, -1));
	return true;
}

static bool write_big_number(lua_State *lua, const struct script_run *run)
{
	struct slice digits = vm_slice(lua, -1);

	reply_big_number(room_for(run, digits.len), digits);
	return true;
}

static bool write_verbatim(lua_State *lua, const struct script_run *run)
{
	struct slice format, text;

	if (vm_push_field(lua, "format") != LUA_TSTRING)
		return false;
	format = vm_slice(lua, -1);
	lua_pop(lua, 1);
	if (vm_push_field(lua, "string") != LUA_TSTRING)
		return false;
	text = vm_slice(lua, -1);
	reply_verbatim(room_for(run, text.len), format.data, text);
	return true;
}

static size_t count_keys(lua_State *lua)
{
	size_t count = 0;

	for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
		count++;
	return count;
}

/* NOLINTNEXTLINE(misc-no-recursion): until Lua's stack is full. */
static bool write_map(lua_State *lua, const struct script_run *run)
{
	reply_map(room_for(run, 0), count_keys(lua));
	for (lua_pushnil(lua); lua_next(lua, -2);) {
		lua_pushvalue(lua, -2);
		result_write(lua, run);
		result_write(lua, run);
	}
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool write_set(lua_State *lua, const struct script_run *run)
{
	reply_set(room_for(run, 0), count_keys(lua));
	for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
		lua_pushvalue(lua, -2);
		result_write(lua, run);
	}
	return true;
}

/* An array ends at its first nil. NOLINTNEXTLINE(misc-no-recursion) */
static void write_array(lua_State *lua, const struct script_run *run)
{
	int count = 0;

	for (lua_rawgeti(lua, -1, 1); !lua_isnil(lua, -1); lua_rawgeti(lua, -1, count + 1)) {
		lua_pop(lua, 1);
		count++;
	}
	lua_pop(lua, 1);
	reply_array(room_for(run, 0), count);
	for (int i = 1; i <= count; i++) {
		lua_rawgeti(lua, -1, i);
		result_write(lua, run);
	}
}

/* A table that has one of these fields stands for a reply of that kind. The first one counts. */
static const struct {
	const char *field;
	int type;
	bool (*write)(lua_State *lua, const struct script_run *run);
} kinds[] = {
	{ "err", LUA_TSTRING, write_error },
	{ "ok", LUA_TSTRING, write_status },
	{ "double", LUA_TNUMBER, write_double },
	{ "big_number", LUA_TSTRING, write_big_number },
	{ "verbatim_string", LUA_TTABLE, write_verbatim },
	{ "map", LUA_TTABLE, write_map },
	{ "set", LUA_TTABLE, write_set },
};

/* NOLINTNEXTLINE(misc-no-recursion) */
static void write_table(lua_State *lua, const struct script_run *run)
{
	int table = lua_gettop(lua);
	bool written = false;

	if (!lua_checkstack(lua, 4)) {
		reply_line(room_for(run, 0), RESP_ERROR, slice_of("ERR reached lua stack limit"));
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(kinds) && !written; i++) {
		written = vm_push_field(lua, kinds[i].field) == kinds[i].type &&
			  kinds[i].write(lua, run);
		lua_settop(lua, table);
	}
	if (!written)
		write_array(lua, run);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void result_write(lua_State *lua, const struct script_run *run)
{
	int type = lua_type(lua, -1);

	if (type == LUA_TSTRING) {
		struct slice text = vm_slice(lua, -1);

		reply_bulk(room_for(run, text.len), text);
	} else if (type == LUA_TNUMBER) {
		reply_integer(room_for(run, 0), double_to_int(lua_tonumber(lua, -1)));
	} else if (type == LUA_TTABLE) {
		write_table(lua, run);
	} else if (type == LUA_TBOOLEAN && run->scripts->reply.resp3) {
		reply_boolean(room_for(run, 0), lua_toboolean(lua, -1));
	} else if (type == LUA_TBOOLEAN && lua_toboolean(lua, -1)) {
		reply_integer(room_for(run, 0), 1);
	} else {
		reply_null(room_for(run, 0));
	}
	lua_pop(lua, 1);
}
