// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a second of two processes on two CPUs against one, by the wall clock.
 * The host can take either CPU away at any time, so short rounds alternate, and
 * the best of each kind counts.
 */
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../selftests/lib/cpus.h"
#include "experiments.h"
#include "store.h"

#define ROUNDS 20
#define WARM_UP (40 * MS)
#define ROUND_TIME (60 * MS)
#define SEQUENCE 4096
#define READS_PER_CHECK 128

static uint64_t read_until(const struct key *sequence, int64_t deadline)
{
	uint64_t reads = 0;

	while (now_ns() < deadline)
		for (int i = 0; i < READS_PER_CHECK; i++)
			if (store->get(&sequence[reads++ % SEQUENCE]) != VALUE_LEN)
				die("%s lost a key", store->name);
	return reads;
}

/* Processes that share an open file share its reference count, so each opens its own. */
static uint64_t reader(int cpu, const struct key *sequence, int64_t start)
{
	stay_on_cpu(cpu);
	store->close();
	if (store != &kvcache_store)
		store->open(ROOMY_CAP);
	else if (kvcache_open(&cache, NULL, O_RDONLY))
		die("cannot open " KVCACHE_DEVICE " again");
	read_until(sequence, start);
	return read_until(sequence, start + ROUND_TIME);
}

static double reads_in_round(int readers, const struct key *sequences, uint64_t *reads)
{
	int64_t start = now_ns() + WARM_UP;
	uint64_t total = 0;
	int status;

	for (int cpu = 0; cpu < readers; cpu++) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			reads[cpu] = reader(cpu, sequences + (size_t)cpu * SEQUENCE, start);
			_exit(0);
		}
	}
	while (wait(&status) > 0)
		if (status)
			die("a reader failed");
	for (int cpu = 0; cpu < readers; cpu++)
		total += reads[cpu];
	return (double)total;
}

static void scale(uint64_t keys, uint64_t *reads)
{
	static struct key sequences[2 * SEQUENCE];
	double one = 0, two = 0;

	store_load('k', 0, keys, VALUE_LEN, 0);
	for (size_t i = 0; i < ARRAY_SIZE(sequences); i++)
		sequences[i] = key_of('k', random_below(keys));
	for (int round = 0; round < ROUNDS; round++) {
		one = fmax(one, reads_in_round(1, sequences, reads));
		two = fmax(two, reads_in_round(2, sequences, reads));
	}
	figure(two / one, "speedup.%lu", keys);
}

void run_scaling(char **args)
{
	uint64_t *reads = mmap(NULL, 2 * sizeof(*reads), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (reads == MAP_FAILED)
		err(1, "mmap");
	store->open(ROOMY_CAP);
	for (; *args; args++)
		scale(parse_number(*args), reads);
}
