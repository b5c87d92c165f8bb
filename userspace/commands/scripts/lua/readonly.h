/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tables that scripts cannot change, so that one cannot leave anything for the next.
 *
 * Lua 5.1 has no such tables. So a script gets a proxy: an empty table, whose hidden metatable
 * reads from the real one and refuses writes. Some functions ignore metatables, and checks.c puts
 * these checks before them.
 */
#ifndef COMMANDS_SCRIPTS_LUA_READONLY_H
#define COMMANDS_SCRIPTS_LUA_READONLY_H

#include <lua.h>
#include <stdbool.h>

/* Replaces the table at the top of the stack with a proxy for it. */
void readonly_wrap(lua_State *lua);
/* Whether the first argument is a proxy. */
bool readonly_is_proxy(lua_State *lua);
/* Raises an error if the first argument is a proxy. */
void readonly_refuse(lua_State *lua);
/* If the first argument is a proxy, puts the real table in its place. No script may get that. */
void readonly_unwrap(lua_State *lua);

#endif
