// SPDX-License-Identifier: GPL-2.0-only
/*
 * math.random() and math.randomseed(). Lua's own call rand(), which takes a lock. These give the
 * same numbers for a seed as Redis does: those of POSIX's lrand48().
 */
#include <lauxlib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "commands/util.h"
#include "guard.h"
#include "libraries.h"

/* What srand48() puts below the 32 bits of a seed. */
#define SEED_LOW_BITS	0x330e

static unsigned short unseeded[3], seeded[3];
static bool has_seed;

void random_forget_seed(void)
{
	has_seed = false;
}

static int set_seed(lua_State *lua)
{
	uint32_t seed = luaL_checkinteger(lua, 1);

	seeded[0] = SEED_LOW_BITS;
	seeded[1] = seed;
	seeded[2] = seed >> 16;
	has_seed = true;
	return 0;
}

static int draw(lua_State *lua)
{
	double fraction = (double)(nrand48(has_seed ? seeded : unseeded) % INT32_MAX) / INT32_MAX;
	int count = lua_gettop(lua);
	double low, high;

	if (count > 2)
		return luaL_error(lua, "wrong number of arguments");
	if (!count) {
		lua_pushnumber(lua, fraction);
		return 1;
	}
	low = count == 2 ? luaL_checkint(lua, 1) : 1;
	high = luaL_checkint(lua, count);
	luaL_argcheck(lua, low <= high, count, "interval is empty");
	lua_pushnumber(lua, low + floor(fraction * (high - low + 1)));
	return 1;
}

void random_open(lua_State *lua)
{
	static const luaL_Reg functions[] = {
		{ "random", draw }, { "randomseed", set_seed }, { 0 }
	};

	/* Each process gets numbers of its own, as scripts use them for names that must differ. */
	guard_pause();
	fill_random(unseeded, sizeof(unseeded));
	guard_resume();
	luaL_register(lua, "math", functions);
}
