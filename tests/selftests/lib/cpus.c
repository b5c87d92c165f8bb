// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "cpus.h"
#include "guest.h"

void stay_on_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		die("cannot run on CPU %d", cpu);
}

#ifdef __aarch64__
#define RESCHEDULE_ROW	"IPI0:"
#define CALL_ROW	"IPI1:"
#else
#define RESCHEDULE_ROW	"RES:"
#define CALL_ROW	"CAL:"
#endif

/* A row of /proc/interrupts is a label, and then a count for each CPU. */
static int64_t count_in_row(const char *label, int cpu)
{
	char *at = strstr(read_file("/proc/interrupts"), label);
	int64_t count = 0;

	require(at);
	at += strlen(label);
	for (int column = 0; column <= cpu; column++)
		count = strtoll(at, &at, 10);
	return count;
}

int64_t call_interrupts(int cpu)
{
	return count_in_row(CALL_ROW, cpu);
}

int64_t reschedule_interrupts(int cpu)
{
	return count_in_row(RESCHEDULE_ROW, cpu);
}
