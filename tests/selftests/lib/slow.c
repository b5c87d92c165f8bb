// SPDX-License-Identifier: GPL-2.0-only
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "cache.h"
#include "slow.h"

void prepare_slow_thread(struct slow_thread *slow)
{
	struct uffdio_api api = { .api = UFFD_API };

	slow->done = false;
	slow->userfault = syscall(SYS_userfaultfd, O_NONBLOCK);
	require(!ioctl(slow->userfault, UFFDIO_API, &api));
}

void make_slow(struct slow_thread *slow, void *page)
{
	struct uffdio_register range = { { address(page), PAGE }, UFFDIO_REGISTER_MODE_MISSING };

	require(!ioctl(slow->userfault, UFFDIO_REGISTER, &range));
}

static void *run_work(void *context)
{
	struct slow_thread *slow = context;

	slow->result = slow->work(slow->context);
	slow->done = true;
	return NULL;
}

void start_slow_thread(struct slow_thread *slow, long (*work)(void *context), void *context)
{
	slow->work = work;
	slow->context = context;
	require(!pthread_create(&slow->thread, NULL, run_work, slow));
}

char *await_fault(struct slow_thread *slow)
{
	struct pollfd faults = { slow->userfault, POLLIN };
	struct uffd_msg fault;

	while (read(slow->userfault, &fault, sizeof(fault)) < 0) {
		require(errno == EAGAIN);
		if (slow->done)
			return NULL;
		poll(&faults, 1, 10);
	}
	return (char *)(uintptr_t)fault.arg.pagefault.address;
}

void swap_pages(struct slow_thread *slow, void *page, void *other)
{
	struct uffdio_zeropage zeroes = { { address(page), PAGE } };

	require(!madvise(other, PAGE, MADV_DONTNEED));
	require(!ioctl(slow->userfault, UFFDIO_ZEROPAGE, &zeroes));
}

long finish_slow_thread(struct slow_thread *slow)
{
	close(slow->userfault);
	require(!pthread_join(slow->thread, NULL));
	return slow->result;
}
