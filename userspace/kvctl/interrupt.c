// SPDX-License-Identifier: GPL-2.0-only
/* Deferring the signals that end kvctl. */
#include <signal.h>
#include <stdatomic.h>

#include "cli.h"
#include "interrupt.h"
#include "progress.h"

static const int signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM };
static struct sigaction before[ARRAY_SIZE(signals)];
static atomic_int caught;

static void catch_signal(int number)
{
	caught = number;
}

void interrupt_defer(void)
{
	const struct sigaction action = { .sa_handler = catch_signal, .sa_flags = SA_RESTART };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		sigaction(signals[i], NULL, &before[i]);
		if (before[i].sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

bool interrupted(void)
{
	return caught;
}

void interrupt_allow(void)
{
	progress_clear();
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &before[i], NULL);
	if (caught)
		raise(caught);
}
