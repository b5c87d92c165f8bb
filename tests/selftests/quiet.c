// SPDX-License-Identifier: GPL-2.0-only
/*
 * The cache leaves the rest of the host alone.
 *
 * An expedited grace period and on_each_cpu() both send a function call to each CPU that
 * is busy. So a process spins on one CPU, whose calls are counted, and the test works on
 * the other. The rest of the guest can only add calls, so the quietest of a few tries counts.
 */
#include <sched.h>
#include <stdatomic.h>

#include "lib/cpus.h"
#include "lib/harness.h"
#include "lib/writes.h"

#define OWN_CPU		0
#define OTHER_CPU	1
#define TRIES		5
#define WRITES		2000
#define CONFIG_SETS	200

/* Any process may end while this looks, as an idle worker of the kernel does. */
static bool is_rcu_thread(pid_t pid)
{
	FILE *file = fopen(text("/proc/%d/comm", pid), "re");
	char name[64];
	bool found;

	if (!file)
		return false;
	found = fgets(name, sizeof(name), file) && !strcmp(name, "rcu_preempt\n");
	fclose(file);
	return found;
}

/*
 * Waking a kernel thread that last ran on the other CPU can be a function call too. Where those
 * threads run is the scheduler's choice, so the test keeps them on the first @nr_cpus, as a host
 * with isolated CPUs does. The RCU thread is among the first processes.
 */
static void keep_kernel_threads_on(unsigned int nr_cpus)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		CPU_SET(cpu, &cpus);
	require(!write_file("/sys/devices/virtual/workqueue/cpumask",
			    text("%x", (1U << nr_cpus) - 1)));
	for (pid_t pid = 2; pid < 40; pid++)
		if (is_rcu_thread(pid))
			require(!sched_setaffinity(pid, sizeof(cpus), &cpus));
}

static pid_t start_neighbour(void)
{
	atomic_bool *spinning = map_shared(sizeof(*spinning));
	pid_t neighbour = in_child({
		stay_on_cpu(OTHER_CPU);
		for (*spinning = true;;)
			;
	});

	stay_on_cpu(OWN_CPU);
	require(eventually(*spinning));
	return neighbour;
}

/* Gives the calls that @work causes in the first try with at most @limit, or in the last. */
static int64_t calls_during(void (*work)(int fd, size_t size), int fd, size_t size, int64_t limit)
{
	pid_t neighbour = start_neighbour();
	int64_t calls = INT64_MAX;

	keep_kernel_threads_on(1);
	for (int try = 0; try < TRIES && calls > limit; try++) {
		int64_t before = call_interrupts(OTHER_CPU);

		work(fd, size);
		calls = call_interrupts(OTHER_CPU) - before;
	}
	keep_kernel_threads_on(2);
	kill_child(neighbour);
	return calls;
}

static void write_new_keys(int fd, size_t len)
{
	static unsigned int number;

	for (unsigned int i = 0; i < WRITES; i++)
		require(!set(fd, key_of("new", number++), zeroes(), len, 0));
}

TEST(writes_to_a_full_cache_hardly_interrupt_another_cpu)
{
	static const size_t lengths[] = { 1000, 4000 };
	const int64_t limit = WRITES / 200;

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		int fd = fresh_cache("maxmemory=8mb policy=allkeys-lru");

		fill_to_cap(fd, "k", lengths[i], 0);
		EXPECT_LE(calls_during(write_new_keys, fd, lengths[i], limit), limit);
	}
}

/* Changes a setting, and moves the cap up and down above @cap_bytes. */
static void change_settings(int fd, size_t cap_bytes)
{
	for (unsigned int i = 0; i < CONFIG_SETS / 2; i++) {
		require(!configure(fd, text("samples=%u", 5 + i % 2)));
		require(!configure(fd, text("maxmemory=%zu", cap_bytes << i % 2)));
	}
}

TEST(config_set_interrupts_no_other_cpu)
{
	const int64_t limit = CONFIG_SETS / 10;
	int fd = fresh_cache("maxmemory=8mb policy=allkeys-lru");

	fill(fd, "k", 1000, 100, 0);
	EXPECT_LE(calls_during(change_settings, fd, 8 * MB, limit), limit);
}

/* Lowers the cap through its parameter. Gives whether keys were evicted after hz was read. */
static bool eviction_outlasts_a_read(void)
{
	int fd = fresh_cache("policy=allkeys-lru samples=64");
	uint64_t keys_after_read;
	pid_t writer;

	fill(fd, "k", 5000, 100, 0);
	writer = in_child(require(!write_file(PARAMETERS "/maxmemory", "128kb")));
	require(eventually(stats(fd).evicted_keys));
	require(read_number(PARAMETERS "/hz") == 10);
	keys_after_read = stats(fd).keys;
	require(child_succeeds(writer));
	require(stats(fd).used_memory <= 128 * KB);
	return stats(fd).keys < keys_after_read;
}

TEST(a_parameter_can_be_read_while_a_lowered_cap_evicts)
{
	bool seen = false;

	/* On one CPU, a host that stops the reader stops the eviction too. */
	stay_on_cpu(OWN_CPU);
	for (int try = 0; try < TRIES && !seen; try++)
		seen = eviction_outlasts_a_read();
	EXPECT_TRUE(seen);
}
