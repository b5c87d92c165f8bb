/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stopping the interpreter at a limit, wherever it is.
 *
 * Lua's own way is a hook that raises an error every so many instructions. But a script can catch
 * an error, and no hook runs inside a C function. Patterns, table.insert(), table.sort() and the
 * compiler can each spend minutes in one. So the guard does not ask Lua: a timer's signal jumps
 * straight out of it. Lua's state may then be half changed, and is never used again. heap.h frees
 * it without reading it.
 *
 * The rule: while guarded code is not paused, it may change only the heap of heap.h, its own stack
 * and output that a stop discards. It may take no lock, and so may not call malloc(), rand() or
 * stdio on a file. Formatting into a buffer, parsing numbers, and the functions of <string.h> and
 * <math.h> are safe. The parts of Lua's library that sandbox.c offers use nothing else.
 *
 * A process has one guard, for use by one thread. It takes the signal SIGRTMIN.
 */
#ifndef COMMANDS_SCRIPTS_LUA_GUARD_H
#define COMMANDS_SCRIPTS_LUA_GUARD_H

#include <stdint.h>

/*
 * Runs @fn until @deadline_ms on CLOCK_MONOTONIC. Returns 0 if it ended by itself. Otherwise it
 * returns -ETIMEDOUT, what guard_stop() was given, or -ENOSR if it got no timer.
 */
int guard_run(void (*fn)(void *arg), void *arg, int64_t deadline_ms);
__attribute__((noreturn))
void guard_stop(int err);

/* A stop for the time limit waits from one to the other. Lua must not be called in between. */
void guard_pause(void);
void guard_resume(void);

#endif
