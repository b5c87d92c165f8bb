/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The process's one Lua interpreter. It is made on first use, and serves script after script.
 *
 * It holds nothing that cannot be made again, so it is simply thrown away when a script has been
 * stopped, has changed a setting, or has made it large.
 */
#ifndef COMMANDS_SCRIPTS_LUA_VM_H
#define COMMANDS_SCRIPTS_LUA_VM_H

#include <lauxlib.h>
#include <lua.h>

#include "resp/buffer.h"

/* What a job finds on the stack. */
enum {
	VM_GLOBALS = 1,	/* the real table, which scripts see only through a read-only one */
	VM_KEPT,	/* a table that scripts cannot reach, for the jobs' own use */
};

struct vm_job {
	void (*open)(lua_State *lua);	/* adds globals to a new interpreter */
	void (*run)(lua_State *lua, void *arg);
	int (*check)(void *arg);	/* as in struct guard_job */
	void *arg;
	int64_t deadline_ms;
	size_t memory_bytes;
};

/* Runs @job under the rule of guard.h. Returns as guard_run(), or -EDQUOT past its memory. */
int vm_run(struct vm_job *job);
/* The running script has changed a setting, which the next must not inherit. */
void vm_mark_changed(void);
void vm_discard(void);

/* The string or number at @index, or a slice with no data. A number becomes a string in place. */
static inline struct slice vm_slice(lua_State *lua, int index)
{
	struct slice text;

	text.data = lua_tolstring(lua, index, &text.len);
	return text;
}

static inline void vm_push_slice(lua_State *lua, struct slice text)
{
	lua_pushlstring(lua, text.data, text.len);
}

/* Pushes a field of the table at the top of the stack, with no metamethod. Returns its type. */
static inline int vm_push_field(lua_State *lua, const char *name)
{
	lua_pushstring(lua, name);
	lua_rawget(lua, -2);
	return lua_type(lua, -1);
}

#endif
