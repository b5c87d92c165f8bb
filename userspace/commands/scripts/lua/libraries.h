/* SPDX-License-Identifier: GPL-2.0-only */
/* The libraries that Redis gives scripts, and that no package of Lua has in the same form. */
#ifndef COMMANDS_SCRIPTS_LUA_LIBRARIES_H
#define COMMANDS_SCRIPTS_LUA_LIBRARIES_H

#include <lua.h>

/* These add cmsgpack, struct, and math.random() with math.randomseed(). */
void msgpack_open(lua_State *lua);
void struct_open(lua_State *lua);
void random_open(lua_State *lua);

/* Ends the effect of math.randomseed(), so that no script chooses the numbers of the next. */
void random_forget_seed(void);

#endif
