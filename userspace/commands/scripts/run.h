/* SPDX-License-Identifier: GPL-2.0-only */
/* One run of a script, and the parts that take it from a request to a reply. */
#ifndef COMMANDS_SCRIPTS_RUN_H
#define COMMANDS_SCRIPTS_RUN_H

#include "commands/call.h"
#include "lua/vm.h"

/* The index of the first key in "EVAL script numkeys key...". */
#define FIRST_KEY	3

struct script_run {
	struct call *call;
	struct scripts *scripts;
	const struct script *script;
	size_t key_count;
	bool read_only;
	bool has_mistake;	/* it does not compile, and the reply says why */
	struct timespec time;	/* what TIME gives, once the script has asked */
	int err;		/* why the attempt cannot go on, and must leave nothing */
};

/* run.c. If these are stopped, they fail the whole atomic step, through the plan's error. */

/* Returns whether @script compiles. If it has a mistake, it fails the call. */
bool script_compile(struct call *call, const struct script *script);
/* Runs @script with the call's keys and arguments, and writes its reply. */
void script_execute(struct call *call, const struct script *script, size_t key_count,
		    bool read_only);

/* api.c: the table "redis" */

void api_open(lua_State *lua);
/* Names the run that the table's functions serve. */
void api_set_run(struct script_run *run);

/* dispatch.c. It makes no use of Lua, and runs while the guard is paused. */

/* Runs a command for the script. The reply is in @scripts->reply, unless it sets @run->err. */
void dispatch(struct script_run *run, struct request request);

/* values.c */

/* Pushes the reply at the start of @input as a Lua value, and moves @input past it. */
void value_push(lua_State *lua, struct slice *input, bool resp3);
/* Replaces the value at the top of the stack with a table that has it as the field @name. */
void value_wrap(lua_State *lua, const char *name);

/* result.c */

/* Pops a value, and writes it as the script's reply. */
void result_write(lua_State *lua, const struct script_run *run);

#endif
