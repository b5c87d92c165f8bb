// SPDX-License-Identifier: GPL-2.0-only
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "cache.h"
#include "race.h"

#define DEFAULT_RACE_MS	300
#define RACERS_MAX	16

struct track {
	atomic_uint satisfied;
	atomic_bool stop;
};

static void repeat_step(const struct racer *racer, struct track *track)
{
	int fd = open_cache(DEVICE, O_RDWR);

	seed_random(getpid());
	for (unsigned int steps = 1; !track->stop; steps++) {
		racer->step(fd, racer->id);
		if (steps == racer->min_steps)
			track->satisfied++;
	}
}

static bool a_child_has_ended(void)
{
	siginfo_t info = {};

	return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) && info.si_pid;
}

bool run_race(const struct racer *racers, size_t count)
{
	const char *wanted_ms = getenv("KVCACHE_RACE_MS");
	struct track *track = map_shared(sizeof(*track));
	pid_t children[RACERS_MAX];
	bool passed = true;
	int64_t end_ms;

	require(count <= RACERS_MAX);
	for (size_t i = 0; i < count; i++)
		children[i] = in_child(repeat_step(&racers[i], track));
	end_ms = now_ms() + (wanted_ms ? strtol(wanted_ms, NULL, 10) : DEFAULT_RACE_MS);
	while ((track->satisfied < count || now_ms() < end_ms) && !a_child_has_ended())
		sleep_ms(20);
	track->stop = true;
	for (size_t i = 0; i < count; i++)
		passed &= child_succeeds(children[i]);
	return passed;
}
