// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the globals that scripts get, and making them read-only. */
#include <lualib.h>
/* These two need the header above. */
#include <lua-bitop.h>
#include <lua-cjson.h>

#include "checks.h"
#include "commands/util.h"
#include "libraries.h"
#include "readonly.h"
#include "sandbox.h"

/*
 * The first three reach files. The next two would change a kept script's globals, and newproxy()
 * would leave code to run during a later script.
 */
static const char * const removed[] = {
	"dofile", "loadfile", "print", "getfenv", "setfenv", "newproxy",
};

static const char *next_piece(lua_State *lua __attribute__((unused)), void *context, size_t *len)
{
	struct slice **piece = context;

	*len = (*piece)->len;
	return *len ? (*piece)++->data : NULL;
}

/*
 * Lua trusts bytecode, which can be forged to reach any memory. It knows bytecode by the first
 * byte, so after a space everything is source code.
 */
int sandbox_load(lua_State *lua, struct slice source, const char *name)
{
	struct slice pieces[] = { slice_of(" "), source, { 0 } }, *piece = pieces;

	return lua_load(lua, next_piece, &piece, name);
}

/* Returns the function that is on the stack or, if @failed, nil and the error that is there. */
static int return_loaded(lua_State *lua, bool failed)
{
	if (!failed)
		return 1;
	lua_pushnil(lua);
	lua_insert(lua, -2);
	return 2;
}

static int load_string(lua_State *lua)
{
	const char *text = luaL_checkstring(lua, 1), *name = luaL_optstring(lua, 2, text);

	return return_loaded(lua, sandbox_load(lua, vm_slice(lua, 1), name));
}

/*
 * Lua's own load() runs the script's reader inside the parser, where a collection frees the
 * chunk's name (CVE-2025-49844). So this reads all the pieces first.
 */
static int load_pieces(lua_State *lua)
{
	const char *name = luaL_optstring(lua, 2, "=(load)");
	luaL_Buffer source;

	luaL_checktype(lua, 1, LUA_TFUNCTION);
	luaL_buffinit(lua, &source);
	for (;;) {
		lua_pushvalue(lua, 1);
		if (lua_pcall(lua, 0, 1, 0))
			return return_loaded(lua, true);
		if (!lua_isstring(lua, -1) && !lua_isnil(lua, -1)) {
			luaL_where(lua, 1);
			lua_pushliteral(lua, "reader function must return a string");
			lua_concat(lua, 2);
			return return_loaded(lua, true);
		}
		if (!vm_slice(lua, -1).len)
			break;
		luaL_addvalue(&source);
	}
	lua_pop(lua, 1);
	luaL_pushresult(&source);
	return return_loaded(lua, sandbox_load(lua, vm_slice(lua, -1), name));
}

/* Leaves on the stack the table that @open makes. */
static void open_library(lua_State *lua, lua_CFunction open)
{
	lua_settop(lua, 0);
	lua_pushcfunction(lua, open);
	lua_call(lua, 0, 1);
}

static void open_clock(lua_State *lua)
{
	open_library(lua, luaopen_os);
	lua_newtable(lua);
	lua_getfield(lua, -2, "clock");
	lua_setfield(lua, -2, "clock");
	lua_setglobal(lua, LUA_OSLIBNAME);
}

void sandbox_open(lua_State *lua)
{
	static const lua_CFunction stock[] = {
		luaopen_base, luaopen_table, luaopen_string, luaopen_math, luaopen_bit,
	};

	for (size_t i = 0; i < ARRAY_SIZE(stock); i++)
		open_library(lua, stock[i]);
	open_clock(lua);
	open_library(lua, luaopen_cjson);
	lua_setglobal(lua, "cjson");
	msgpack_open(lua);
	struct_open(lua);
	random_open(lua);
	lua_register(lua, "load", load_pieces);
	lua_register(lua, "loadstring", load_string);
	for (size_t i = 0; i < ARRAY_SIZE(removed); i++) {
		lua_pushnil(lua);
		lua_setglobal(lua, removed[i]);
	}
	checks_install(lua);
}

static int refuse_missing_global(lua_State *lua)
{
	if (!lua_isstring(lua, 2))
		return luaL_error(lua,
				  "Second argument to luaProtectedTableError must be a string or number");
	return luaL_error(lua, "Script attempted to access nonexistent global variable '%s'",
			  lua_tostring(lua, 2));
}

/* All strings share one metatable, which leads to the real table of the string library. */
static void seal_strings(lua_State *lua)
{
	lua_pushliteral(lua, "");
	lua_getmetatable(lua, -1);
	lua_newtable(lua);
	lua_getglobal(lua, LUA_STRLIBNAME);
	lua_setfield(lua, -2, "__index");
	readonly_wrap(lua);
	lua_setfield(lua, -2, "__metatable");
	lua_pop(lua, 2);
}

void sandbox_seal(lua_State *lua)
{
	lua_pushvalue(lua, LUA_GLOBALSINDEX);
	/* One of these tables is _G. None holds a further table. */
	for (lua_pushnil(lua); lua_next(lua, -2);) {
		if (!lua_istable(lua, -1)) {
			lua_pop(lua, 1);
			continue;
		}
		readonly_wrap(lua);
		lua_setglobal(lua, lua_tostring(lua, -2));
	}
	seal_strings(lua);
	lua_newtable(lua);
	lua_pushcfunction(lua, refuse_missing_global);
	lua_setfield(lua, -2, "__index");
	lua_setmetatable(lua, -2);
	lua_getglobal(lua, "_G");
	lua_replace(lua, LUA_GLOBALSINDEX);
}
