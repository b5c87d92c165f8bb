// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "guest.h"

#define MODULE_FILE "/modules/kvcache.ko"
/* The guests' kernels have it, but the headers of musl and of Debian 11 do not. */
#define MADV_POPULATE_WRITE 23

void die(const char *format, ...)
{
	int error = errno;
	char message[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	dprintf(STDERR_FILENO, "# %s (last error: %s)\n", message, strerror(error));
	_exit(EXIT_FAILURE);
}

const char *text(const char *format, ...)
{
	static _Thread_local char texts[16][256];
	static _Thread_local unsigned int turn;
	char *result = texts[turn++ % 16];
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(result, sizeof(texts[0]), format, arguments);
	va_end(arguments);
	require(length < (int)sizeof(texts[0]));
	return result;
}

/* A guest of tests/vm/run has this variable and these two files. A real machine does not. */
void refuse_outside_guest(void)
{
	if (getenv("KVCACHE_KERNEL") && !access("/etc/settings", F_OK) &&
	    !access(MODULE_FILE, F_OK))
		return;
	fprintf(stderr, "%s: refusing to run outside the test guest: use tests/vm/run\n",
		program_invocation_short_name);
	fputs("These tests empty caches, set the clock and use up memory.\n", stderr);
	exit(2);
}

bool kernel_is_instrumented(void)
{
	return !access("/sys/kernel/debug/kmemleak", F_OK) ||
	       !access("/sys/kernel/debug/kcsan", F_OK);
}

int64_t clock_ms(clockid_t clock)
{
	struct timespec now;

	require(!clock_gettime(clock, &now));
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t now_ms(void)
{
	return clock_ms(CLOCK_BOOTTIME);
}

int64_t unix_ms(void)
{
	return clock_ms(CLOCK_REALTIME);
}

void sleep_ms(int64_t duration_ms)
{
	struct timespec left = { duration_ms / 1000, duration_ms % 1000 * 1000000 };

	while (nanosleep(&left, &left))
		require(errno == EINTR);
}

bool is_readable(int fd, int timeout_ms)
{
	struct pollfd request = { fd, POLLIN };

	return poll(&request, 1, timeout_ms) == 1 && request.revents == POLLIN;
}

const char *read_file(const char *path)
{
	static char content[64 * KB];
	int fd = open(path, O_RDONLY);
	size_t length = 0;
	ssize_t got;

	if (fd < 0)
		die("cannot open %s", path);
	while ((got = read(fd, content + length, sizeof(content) - 1 - length)) > 0)
		length += got;
	require(got == 0);
	close(fd);
	if (length && content[length - 1] == '\n')
		length--;
	content[length] = '\0';
	return content;
}

int64_t read_number(const char *path)
{
	const char *content = read_file(path);
	char *end;
	int64_t number = strtoll(content, &end, 10);

	if (end == content || *end)
		die("%s holds '%s', which is not one number", path, content);
	return number;
}

int write_file(const char *path, const char *content)
{
	int fd = open(path, O_WRONLY | O_TRUNC);
	int result;

	if (fd < 0)
		return -errno;
	result = write(fd, content, strlen(content)) < 0 ? -errno : 0;
	close(fd);
	return result;
}

void expect_complaints(const char *regex)
{
	require(!write_file("/dev/kmsg", text("<2>kvcache-vm: expect %s\n", regex)));
}

int open_kernel_log(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);

	require(log >= 0 && lseek(log, 0, SEEK_END) == 0);
	return log;
}

bool kernel_logged(int log, const char *words)
{
	char record[2048];
	ssize_t length;

	while ((length = read(log, record, sizeof(record))) > 0)
		if (memmem(record, length, words, strlen(words)))
			return true;
	return false;
}

int64_t number_after(const char *content, const char *label)
{
	const char *place = strstr(content, label);

	require(place);
	return strtoll(place + strlen(label), NULL, 10);
}

int64_t meminfo_bytes(const char *field)
{
	return number_after(read_file("/proc/meminfo"), field) * KB;
}

int64_t per_cpu_free_bytes(void)
{
	const char *count = read_file("/proc/zoneinfo");
	int64_t bytes = 0;

	while ((count = strstr(count, " count:"))) {
		count += strlen(" count:");
		bytes += strtoll(count, NULL, 10) * PAGE;
	}
	return bytes;
}

/*
 * MemFree leaves out the pages on the CPUs' own lists, and lags until the CPUs'
 * counts are folded in. KASAN and kmemleak hold on to freed slab objects, so
 * there slabs count as free, and their leaks are kmemleak's to find.
 */
static int64_t read_free_ram_bytes(void)
{
	int64_t bytes;

	require(!write_file("/proc/sys/vm/stat_refresh", "1"));
	bytes = meminfo_bytes("MemFree:");
	if (kernel_is_instrumented())
		bytes += meminfo_bytes("Slab:");
	return bytes + per_cpu_free_bytes();
}

/*
 * A reading takes several files. Pages that move between their counts meanwhile are missed or
 * counted twice, and KASAN's quarantine frees megabytes at a time. So two readings must agree.
 */
int64_t free_ram_bytes(void)
{
	int64_t bytes = read_free_ram_bytes(), last;

	do {
		last = bytes;
		bytes = read_free_ram_bytes();
	} while (llabs(bytes - last) > 128 * KB);
	return bytes;
}

int64_t available_bytes(void)
{
	require(!write_file("/proc/sys/vm/stat_refresh", "1"));
	return meminfo_bytes("MemAvailable:");
}

int64_t reserve_bytes(void)
{
	int64_t share = meminfo_bytes("MemTotal:") / 32;

	return share > 16 * MB ? share : 16 * MB;
}

int64_t vm_counter(const char *name)
{
	return number_after(read_file("/proc/vmstat"), name);
}

static void *map(size_t size, int protection, int sharing)
{
	void *memory = mmap(NULL, size, protection, sharing | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED);
	return memory;
}

void *map_private(size_t size)
{
	return map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE);
}

void *use_memory(size_t size)
{
	char *memory = map_private(size);

	require(!madvise(memory, size, MADV_POPULATE_WRITE));
	return memory;
}

void leave_available(int64_t size)
{
	require(available_bytes() > size);
	/* The kernel first hands out the pages that each CPU has set aside, which do not count. */
	for (int64_t extra; (extra = available_bytes() - size) > MB;)
		use_memory(extra);
}

void use_all_memory(void)
{
	require(!write_file("/proc/self/oom_score_adj", "1000"));
	for (;;)
		use_memory(MB);
}

void *map_shared(size_t size)
{
	return map(size, PROT_READ | PROT_WRITE, MAP_SHARED);
}

void *map_read_only(size_t size)
{
	return map(size, PROT_READ, MAP_PRIVATE);
}

void *map_before_hole(size_t size)
{
	size_t rounded = (size + PAGE - 1) / PAGE * PAGE;
	char *hole = (char *)map_private(rounded + PAGE) + rounded;

	require(!mprotect(hole, PAGE, PROT_NONE));
	return hole - size;
}

/* The child dies with its parent, so a test that fails disturbs no later one. */
pid_t fork_child(void)
{
	pid_t child = fork();

	require(child >= 0);
	if (!child)
		require(!prctl(PR_SET_PDEATHSIG, SIGKILL));
	return child;
}

bool child_succeeds(pid_t child)
{
	int status;

	require(waitpid(child, &status, 0) == child);
	if (WIFSIGNALED(status))
		dprintf(STDERR_FILENO, "# a child died of signal %d\n", WTERMSIG(status));
	return status == 0;
}

bool child_is_killed(pid_t child)
{
	int status;

	require(waitpid(child, &status, 0) == child);
	return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

void kill_child(pid_t child)
{
	require(!kill(child, SIGKILL) && child_is_killed(child));
}

bool sleeps_in_ioctl(pid_t process)
{
	return strtol(read_file(text("/proc/%d/syscall", process)), NULL, 10) == SYS_ioctl &&
	       strstr(read_file(text("/proc/%d/stat", process)), ") S ");
}

void become_nobody(void)
{
	require(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
}

void drop_cap_sys_admin(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	require(!syscall(SYS_capget, &header, sets));
	sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
	require(!syscall(SYS_capset, &header, sets));
}

void expedite_grace_periods(bool on)
{
	require(!write_file("/sys/kernel/rcu_expedited", on ? "1" : "0"));
}

int load_module(const char *parameters)
{
	int fd = open(MODULE_FILE, O_RDONLY);
	int result;

	require(fd >= 0);
	result = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	close(fd);
	return result;
}

int unload_module(void)
{
	return syscall(SYS_delete_module, "kvcache", O_NONBLOCK) ? -errno : 0;
}

void reload_module(const char *parameters)
{
	int result = unload_module();

	require(!result || result == -ENOENT);
	require(!load_module(parameters));
}
