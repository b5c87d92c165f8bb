// SPDX-License-Identifier: GPL-2.0-only
/* The progress line on stderr. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli.h"
#include "progress.h"

#define PERIOD_MS	100
#define ERASE_LINE	"\r\033[K"

static int64_t next_ms;
static bool shown;

void progress_show(const char *verb, uint64_t done, uint64_t total, const char *noun)
{
	int64_t now_ms = clock_ms(CLOCK_MONOTONIC_COARSE);

	if (now_ms < next_ms)
		return;
	shown = isatty(STDERR_FILENO);
	next_ms = shown ? now_ms + PERIOD_MS : INT64_MAX;
	if (!shown)
		return;
	fprintf(stderr, ERASE_LINE "%s: %" PRIu64 " %s", verb, done, noun);
	if (total && done <= total)
		fprintf(stderr, " of %" PRIu64 " (%" PRIu64 "%%)", total, done * 100 / total);
	fflush(stderr);
}

void progress_clear(void)
{
	if (!shown)
		return;
	fputs(ERASE_LINE, stderr);
	fflush(stderr);
	shown = false;
	next_ms = 0;
}
