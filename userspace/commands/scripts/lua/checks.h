/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks that run before those of the stock functions that a script could misuse. */
#ifndef COMMANDS_SCRIPTS_LUA_CHECKS_H
#define COMMANDS_SCRIPTS_LUA_CHECKS_H

#include <lua.h>

/* Call once the libraries are open, and before they are read-only. */
void checks_install(lua_State *lua);

#endif
