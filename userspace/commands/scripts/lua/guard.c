// SPDX-License-Identifier: GPL-2.0-only
/* The timer that stops a script, and the jump out of the interpreter. */
#include <assert.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#include "guard.h"

/* The name that sigevent(3type) gives the field, which glibc has only from 2.41. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

static timer_t timer;
static bool has_timer;
static sigjmp_buf way_out;
static volatile sig_atomic_t may_stop, time_is_up, stop_cause;

void guard_stop(int err)
{
	may_stop = false;
	stop_cause = err;
	siglongjmp(way_out, 1);
}

static void on_timer(int number __attribute__((unused)))
{
	time_is_up = true;
	if (may_stop)
		guard_stop(-ETIMEDOUT);
}

void guard_pause(void)
{
	assert(may_stop);
	may_stop = false;
	atomic_signal_fence(memory_order_seq_cst);
}

void guard_resume(void)
{
	atomic_signal_fence(memory_order_seq_cst);
	may_stop = true;
	if (time_is_up)
		guard_stop(-ETIMEDOUT);
}

static int create_timer(void)
{
	/* With SA_NODEFER the handler leaves the signal mask alone, so no jump need restore it. */
	const struct sigaction action = { .sa_handler = on_timer,
					  .sa_flags = SA_NODEFER | SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN };
	sigset_t signals;

	event.sigev_notify_thread_id = gettid();
	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN);
	/* The limit on pending signals gives EAGAIN, which callers would take for a conflict. */
	if (sigaction(SIGRTMIN, &action, NULL) || timer_create(CLOCK_MONOTONIC, &event, &timer))
		return -ENOSR;
	/* A process inherits its mask. */
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
	has_timer = true;
	return 0;
}

/* A @deadline_ms of 0 turns it off. */
static void set_timer(int64_t deadline_ms)
{
	const struct itimerspec when = {
		.it_value = { deadline_ms / 1000, deadline_ms % 1000 * 1000000 },
	};

	timer_settime(timer, TIMER_ABSTIME, &when, NULL);
}

int guard_run(void (*fn)(void *arg), void *arg, int64_t deadline_ms)
{
	stop_cause = has_timer ? 0 : create_timer();
	if (stop_cause)
		return stop_cause;
	time_is_up = false;
	set_timer(deadline_ms);
	if (!sigsetjmp(way_out, 0)) {
		guard_resume();
		fn(arg);
		guard_pause();
	}
	set_timer(0);
	return stop_cause;
}
