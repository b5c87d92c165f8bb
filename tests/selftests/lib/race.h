/* SPDX-License-Identifier: GPL-2.0-only */
/* Processes that each repeat one step against the default cache, all at once. */
#ifndef SELFTESTS_RACE_H
#define SELFTESTS_RACE_H

#include <stdbool.h>
#include <stddef.h>

struct racer {
	void (*step)(int fd, unsigned int id);
	/* However slow the guest, the race lasts until this racer has made this many steps. */
	unsigned int min_steps;
	/* Passed to step(), to tell apart racers that share it. */
	unsigned int id;
};

#define race(...) ({							\
	const struct racer racers_[] = { __VA_ARGS__ };			\
									\
	run_race(racers_, sizeof(racers_) / sizeof(*racers_));		\
})

/* Lasts at least $KVCACHE_RACE_MS. Returns false if a racer failed. */
bool run_race(const struct racer *racers, size_t count);

#endif
