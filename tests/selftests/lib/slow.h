/* SPDX-License-Identifier: GPL-2.0-only */
/* Pages that arrive only when the test says, and a thread to get stuck on them. */
#ifndef SELFTESTS_SLOW_H
#define SELFTESTS_SLOW_H

#include <pthread.h>
#include <stdatomic.h>

struct slow_thread {
	int userfault;
	pthread_t thread;
	long (*work)(void *context);
	void *context;
	long result;
	atomic_bool done;
};

void prepare_slow_thread(struct slow_thread *slow);
void make_slow(struct slow_thread *slow, void *page);
void start_slow_thread(struct slow_thread *slow, long (*work)(void *context), void *context);
/* Gives the page that the thread is stuck on, or NULL once its work is done. */
char *await_fault(struct slow_thread *slow);
/* Fills @page with zeroes, and takes @other away again. */
void swap_pages(struct slow_thread *slow, void *page, void *other);
/* Makes all pages ordinary ones, and gives the result of the work. */
long finish_slow_thread(struct slow_thread *slow);

#endif
