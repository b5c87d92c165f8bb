// SPDX-License-Identifier: GPL-2.0-only
/* Making, using and discarding the interpreter. */
#include <errno.h>

#include "guard.h"
#include "heap.h"
#include "libraries.h"
#include "sandbox.h"
#include "vm.h"

/* A script finds at most this fraction of its memory taken by those before it. */
#define KEPT_SHARE	8

static lua_State *interpreter;
static bool changed;

static void *allocate(void *context __attribute__((unused)), void *data,
		      size_t old_size __attribute__((unused)), size_t size)
{
	if (size)
		return heap_realloc(data, size);
	if (data)
		heap_free(data);
	return NULL;
}

/* An error outside lua_pcall(), after which Lua would exit. Only a lack of room can raise one. */
static int on_panic(lua_State *lua __attribute__((unused)))
{
	guard_stop(-EDQUOT);
}

static void create(const struct vm_job *job)
{
	lua_State *lua = lua_newstate(allocate, NULL);

	lua_atpanic(lua, on_panic);
	/*
	 * Lua 5.1 collects a small step for each allocation, however large, so a few big strings
	 * of garbage would fill the heap. With 0, it collects all, whenever the heap has doubled.
	 */
	lua_gc(lua, LUA_GCSETSTEPMUL, 0);
	sandbox_open(lua);
	job->open(lua);
	lua_settop(lua, 0);
	sandbox_seal(lua);
	lua_newtable(lua);
	interpreter = lua;
}

static void run_guarded(void *context)
{
	const struct vm_job *job = context;

	if (!interpreter)
		create(job);
	random_forget_seed();
	job->run(interpreter, job->arg);
	lua_settop(interpreter, VM_KEPT);
}

static int check_guarded(void *context)
{
	const struct vm_job *job = context;

	return job->check(job->arg);
}

int vm_run(struct vm_job *job)
{
	int err;

	heap_set_cap(job->memory_bytes);
	err = guard_run(&(struct guard_job){ run_guarded, check_guarded, job, job->deadline_ms });
	if (err || changed || heap_peak_bytes() > job->memory_bytes / KEPT_SHARE)
		vm_discard();
	return err;
}

void vm_mark_changed(void)
{
	changed = true;
}

void vm_discard(void)
{
	heap_free_all();
	interpreter = NULL;
	changed = false;
}
