// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "measure.h"

const char *figure_store;

__attribute__((format(printf, 3, 0)))
static void print_figure(const double *values, size_t count, const char *name, va_list args)
{
	printf("figure %s ", figure_store);
	vprintf(name, args);
	for (size_t i = 0; i < count; i++)
		printf(" %.9g", values[i]);
	putchar('\n');
}

void figure(double value, const char *name, ...)
{
	va_list args;

	va_start(args, name);
	print_figure(&value, 1, name, args);
	va_end(args);
}

void figure_series(const double *values, size_t count, const char *name, ...)
{
	va_list args;

	va_start(args, name);
	print_figure(values, count, name, args);
	va_end(args);
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

int64_t now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

int64_t own_ns(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

int64_t idle_ns(void)
{
	if (sysconf(_SC_NPROCESSORS_ONLN) != 1)
		die("this experiment needs the one CPU of tests/vm/run --icount");
	return number_after(strstr(read_file("/proc/timer_list"), ".idle_sleeptime"), ":");
}

void sleep_until(int64_t deadline_ns)
{
	struct timespec time = { deadline_ns / SECOND, deadline_ns % SECOND };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

void sleep_for(int64_t duration_ns)
{
	sleep_until(now_ns() + duration_ns);
}

uint64_t parse_number(const char *text)
{
	char *end;
	uint64_t number = strtoull(text, &end, 10);

	if (end == text || *end)
		die("\"%s\" is not a number", text);
	return number;
}

uint64_t random_below(uint64_t bound)
{
	static uint64_t draws;

	return scramble(draws++) % bound;
}
