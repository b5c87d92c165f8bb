// SPDX-License-Identifier: GPL-2.0-only
/* Proxies for the tables that scripts may only read. */
#include <lauxlib.h>

#include "readonly.h"

#define REFUSAL	"Attempt to modify a readonly table"

static int refuse_write(lua_State *lua)
{
	return luaL_error(lua, REFUSAL);
}

void readonly_wrap(lua_State *lua)
{
	lua_newtable(lua);
	lua_createtable(lua, 0, 3);
	lua_pushvalue(lua, -3);
	lua_setfield(lua, -2, "__index");
	lua_pushcfunction(lua, refuse_write);
	lua_setfield(lua, -2, "__newindex");
	lua_pushboolean(lua, false);
	lua_setfield(lua, -2, "__metatable");
	lua_setmetatable(lua, -2);
	lua_remove(lua, -2);
}

bool readonly_is_proxy(lua_State *lua)
{
	bool found;

	if (!luaL_getmetafield(lua, 1, "__newindex"))
		return false;
	found = lua_tocfunction(lua, -1) == refuse_write;
	lua_pop(lua, 1);
	return found;
}

void readonly_refuse(lua_State *lua)
{
	if (!readonly_is_proxy(lua))
		return;
	lua_pushliteral(lua, REFUSAL);
	lua_error(lua);
}

void readonly_unwrap(lua_State *lua)
{
	if (!readonly_is_proxy(lua))
		return;
	luaL_getmetafield(lua, 1, "__index");
	lua_replace(lua, 1);
}
