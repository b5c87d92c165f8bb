// SPDX-License-Identifier: GPL-2.0-only
/* Turning the reply of a command into the Lua value that redis.call() returns. */
#include <math.h>

#include "commands/floats.h"
#include "run.h"

void value_wrap(lua_State *lua, const char *name)
{
	lua_createtable(lua, 0, 1);
	lua_insert(lua, -2);
	lua_setfield(lua, -2, name);
}

/* NOLINTNEXTLINE(misc-no-recursion): a command's reply nests a few deep. */
static void push_elements(lua_State *lua, struct slice *input, struct resp_item head, bool resp3)
{
	bool is_array = head.type == RESP_ARRAY;

	luaL_checkstack(lua, 4, "the reply nests too deeply");
	lua_createtable(lua, is_array ? (int)head.number : 0, 0);
	for (int64_t i = 1; i <= head.number; i++) {
		if (is_array)
			lua_pushinteger(lua, i);
		else
			value_push(lua, input, resp3);
		if (head.type == RESP_SET)
			lua_pushboolean(lua, true);
		else
			value_push(lua, input, resp3);
		lua_rawset(lua, -3);
	}
	if (!is_array)
		value_wrap(lua, head.type == RESP_SET ? "set" : "map");
}

static void push_double(lua_State *lua, struct slice text)
{
	double number;

	lua_pushnumber(lua, parse_double(text, &number) ? number : NAN);
	value_wrap(lua, "double");
}

static void push_verbatim(lua_State *lua, struct slice text)
{
	vm_push_slice(lua, slice_from(text, VERBATIM_FORMAT_LEN + strlen(":")));
	value_wrap(lua, "string");
	lua_pushlstring(lua, text.data, VERBATIM_FORMAT_LEN);
	lua_setfield(lua, -2, "format");
	value_wrap(lua, "verbatim_string");
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void value_push(lua_State *lua, struct slice *input, bool resp3)
{
	struct resp_item item;
	ssize_t len = resp_parse_item(*input, &item);

	if (len <= 0)
		luaL_error(lua, "the command's reply is malformed");
	*input = slice_from(*input, len);
	switch (item.type) {
	case RESP_INTEGER:
		lua_pushnumber(lua, (double)item.number);
		break;
	case RESP_BULK:
		vm_push_slice(lua, item.text);
		break;
	case RESP_STATUS:
	case RESP_ERROR:
		vm_push_slice(lua, item.text);
		value_wrap(lua, item.type == RESP_ERROR ? "err" : "ok");
		break;
	case RESP_NULL:
		if (resp3)
			lua_pushnil(lua);
		else
			lua_pushboolean(lua, false);
		break;
	case RESP_DOUBLE:
		push_double(lua, item.text);
		break;
	case RESP_VERBATIM:
		push_verbatim(lua, item.text);
		break;
	case RESP_ARRAY:
	case RESP_SET:
	case RESP_MAP:
		push_elements(lua, input, item, resp3);
		break;
	default:
		luaL_error(lua, "the command's reply has a type that scripts cannot take");
	}
}
