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
 * The rule: while guarded code is not paused, it may change only the heap of heap.h, its own stack,
 * output that a stop discards, and plain variables that are valid at every moment. It may take no
 * lock, and so may not call malloc(), rand() or stdio on a file. Formatting into a buffer, parsing
 * numbers, and the functions of <string.h> and <math.h> are safe. The parts of Lua's library that
 * sandbox.c offers use nothing else. Paused code is never stopped, so it must not take long.
 *
 * A process has one guard, for use by one thread. It takes the signal SIGRTMIN.
 */
#ifndef COMMANDS_SCRIPTS_LUA_GUARD_H
#define COMMANDS_SCRIPTS_LUA_GUARD_H

#include <stdint.h>

struct guard_job {
	void (*run)(void *arg);
	/*
	 * Returns 0, or an error to stop @run with. It is called once @run has taken 100 ms, and
	 * then each time that has doubled. It must be safe in a signal handler.
	 */
	int (*check)(void *arg);
	void *arg;
	int64_t deadline_ms;	/* on CLOCK_MONOTONIC */
};

/*
 * Returns 0 if @job ended by itself. Otherwise it returns -ETIMEDOUT, the error from its check or
 * from guard_stop(), or -ENOSR if it got no timer.
 */
int guard_run(const struct guard_job *job);
__attribute__((noreturn))
void guard_stop(int err);

/* The timer has no effect from one to the other. Lua must not be called in between. */
void guard_pause(void);
void guard_resume(void);

#endif
