// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks that run before those of the stock functions that a script could misuse.
 *
 * A check takes the stock function's place, and ends by calling it in its own frame, so that
 * errors name the same function and line as without it. The check's first upvalue is that of the
 * stock function, none of which has more. Its second is the stock function itself.
 */
#include <stdint.h>

#include "checks.h"
#include "commands/util.h"
#include "readonly.h"
#include "vm.h"

/* The matcher recurses for each, with no limit of its own, and would overflow the C stack. */
#define QUANTIFIERS_MAX	5000
#define HEX_DIGITS_MAX	8

static int call_stock(lua_State *lua)
{
	return lua_tocfunction(lua, lua_upvalueindex(2))(lua);
}

static int check_raw_write(lua_State *lua)
{
	readonly_refuse(lua);
	return call_stock(lua);
}

static int check_raw_read(lua_State *lua)
{
	readonly_unwrap(lua);
	return call_stock(lua);
}

/* The stock next(), which pairs() returns, would find a proxy empty. */
static int check_pairs(lua_State *lua)
{
	if (!readonly_is_proxy(lua))
		return call_stock(lua);
	lua_getglobal(lua, "next");
	lua_pushvalue(lua, 1);
	lua_pushnil(lua);
	return 3;
}

static int check_setting(lua_State *lua)
{
	if (lua_gettop(lua))
		vm_mark_changed();
	return call_stock(lua);
}

static int check_collector(lua_State *lua)
{
	const char *action = luaL_optstring(lua, 1, "collect");

	if (strcmp(action, "collect") != 0 && strcmp(action, "count") != 0)
		vm_mark_changed();
	return call_stock(lua);
}

static int check_pattern(lua_State *lua)
{
	const char *at = lua_tostring(lua, 2);

	for (int count = 0; at && (at = strpbrk(at, "?*+-")); at++)
		if (++count > QUANTIFIERS_MAX)
			return luaL_error(lua, "pattern has more than %d of the characters ?*+-",
					  QUANTIFIERS_MAX);
	return call_stock(lua);
}

static int check_find(lua_State *lua)
{
	bool plain = lua_toboolean(lua, 4);

	return plain ? call_stock(lua) : check_pattern(lua);
}

/* The stock function counts the results in an int, which can overflow (CVE-2025-46817). */
static int check_unpack(lua_State *lua)
{
	int64_t first, last;

	luaL_checktype(lua, 1, LUA_TTABLE);
	first = luaL_optint(lua, 2, 1);
	last = luaL_optint(lua, 3, (int)lua_objlen(lua, 1));
	if (last - first >= LUAI_MAXCSTACK)
		return luaL_error(lua, "too many results to unpack");
	return call_stock(lua);
}

/*
 * The stock function negates the count of digits, and overruns its buffer if that is -2^31
 * (CVE-2024-31449). bit.tobit() reads the count as it does.
 */
static int check_tohex(lua_State *lua)
{
	lua_Integer digits;

	if (!lua_isnumber(lua, 2))
		return call_stock(lua);
	lua_getglobal(lua, "bit");
	lua_getfield(lua, -1, "tobit");
	lua_pushvalue(lua, 2);
	lua_call(lua, 1, 1);
	digits = lua_tointeger(lua, -1);
	lua_pushinteger(lua, digits < -HEX_DIGITS_MAX ? -HEX_DIGITS_MAX : digits);
	lua_replace(lua, 2);
	return call_stock(lua);
}

static const struct {
	const char *library, *name;
	lua_CFunction check;
} checks[] = {
	{ "_G", "collectgarbage", check_collector },
	{ "_G", "next", check_raw_read },
	{ "_G", "pairs", check_pairs },
	{ "_G", "rawget", check_raw_read },
	{ "_G", "rawset", check_raw_write },
	{ "_G", "setmetatable", check_raw_write },
	{ "_G", "unpack", check_unpack },
	{ "bit", "tohex", check_tohex },
	{ "cjson", "decode_invalid_numbers", check_setting },
	{ "cjson", "decode_max_depth", check_setting },
	{ "cjson", "encode_invalid_numbers", check_setting },
	{ "cjson", "encode_keep_buffer", check_setting },
	{ "cjson", "encode_max_depth", check_setting },
	{ "cjson", "encode_number_precision", check_setting },
	{ "cjson", "encode_sparse_array", check_setting },
	{ "string", "find", check_find },
	{ "string", "gfind", check_pattern },
	{ "string", "gmatch", check_pattern },
	{ "string", "gsub", check_pattern },
	{ "string", "match", check_pattern },
	{ "table", "insert", check_raw_write },
};

void checks_install(lua_State *lua)
{
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		lua_getglobal(lua, checks[i].library);
		lua_getfield(lua, -1, checks[i].name);
		if (!lua_getupvalue(lua, -1, 1))
			lua_pushnil(lua);
		lua_insert(lua, -2);
		lua_pushcclosure(lua, checks[i].check, 2);
		lua_setfield(lua, -2, checks[i].name);
		lua_pop(lua, 1);
	}
}
