// SPDX-License-Identifier: GPL-2.0-only
/* The timer that stops a script, and the jump out of the interpreter. */
#include <assert.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "commands/util.h"
#include "guard.h"

#define FIRST_CHECK_MS	100

/* The name that sigevent(3type) gives the field, which glibc has only from 2.41. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

static timer_t timer;
static bool has_timer;
static sigjmp_buf way_out;
static volatile sig_atomic_t may_stop, timer_has_rung, stop_cause;
static struct guard_job running;
static int64_t started_ms;

void guard_stop(int err)
{
	may_stop = false;
	stop_cause = err;
	siglongjmp(way_out, 1);
}

/* A @time_ms of 0 turns it off. */
static void set_timer(int64_t time_ms)
{
	const struct itimerspec when = { .it_value = { time_ms / 1000, time_ms % 1000 * 1000000 } };

	timer_has_rung = false;
	timer_settime(timer, TIMER_ABSTIME, &when, NULL);
}

static void set_next_check(int64_t now_ms)
{
	set_timer(MIN(now_ms + MAX(now_ms - started_ms, FIRST_CHECK_MS), running.deadline_ms));
}

static void stop_or_go_on(void)
{
	int64_t now_ms = clock_ms(CLOCK_MONOTONIC);
	int err = now_ms < running.deadline_ms ? running.check(running.arg) : -ETIMEDOUT;

	if (err)
		guard_stop(err);
	set_next_check(now_ms);
}

static void on_timer(int number __attribute__((unused)))
{
	int saved_errno = errno;

	if (may_stop)
		stop_or_go_on();
	else
		timer_has_rung = true;
	errno = saved_errno;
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
	if (timer_has_rung)
		stop_or_go_on();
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

int guard_run(const struct guard_job *job)
{
	stop_cause = has_timer ? 0 : create_timer();
	if (stop_cause)
		return stop_cause;
	running = *job;
	started_ms = clock_ms(CLOCK_MONOTONIC);
	if (started_ms >= job->deadline_ms)
		return -ETIMEDOUT;
	set_next_check(started_ms);
	if (!sigsetjmp(way_out, 0)) {
		guard_resume();
		running.run(running.arg);
		guard_pause();
	}
	set_timer(0);
	return stop_cause;
}
