/* SPDX-License-Identifier: GPL-2.0-only */
/* What a script may use of Lua. */
#ifndef COMMANDS_SCRIPTS_LUA_SANDBOX_H
#define COMMANDS_SCRIPTS_LUA_SANDBOX_H

#include "vm.h"

/* Gives a new interpreter its libraries. */
void sandbox_open(lua_State *lua);
/* Makes the globals and the libraries read-only, and pushes the real table of globals. */
void sandbox_seal(lua_State *lua);
/* As luaL_loadbuffer(), but it takes only source code. */
int sandbox_load(lua_State *lua, struct slice source, const char *name);

#endif
