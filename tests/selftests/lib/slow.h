/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stops a thread in the middle of an ioctl. Its buffer lies in pages that userfaultfd
 * keeps missing, so the module's copy to or from them waits until the test lets it go on.
 */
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
/* Supplies @page, filled with zeroes, and makes @other missing again. */
void swap_pages(struct slow_thread *slow, void *page, void *other);
/* Makes all pages ordinary ones, and gives the result of the work. */
long finish_slow_thread(struct slow_thread *slow);

#endif
