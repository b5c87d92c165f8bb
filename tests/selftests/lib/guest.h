/* SPDX-License-Identifier: GPL-2.0-only */
/* The guest around the module: its clock, files, memory and processes. */
#ifndef SELFTESTS_GUEST_H
#define SELFTESTS_GUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <unistd.h>

#define KB		1024
#define MB		(1024 * KB)
#define PAGE		getpagesize()
#define MINUTE_MS	INT64_C(60000)
#define HOUR_MS		(60 * MINUTE_MS)
#define NOBODY		65534

/*
 * What fits in a small cache depends on how many pages it has. So tests of that give their sizes
 * for pages of 4 KiB, and this makes them the same number of this kernel's pages.
 */
#define scaled(bytes) ((bytes) * (PAGE / (4 * KB)))

/* How long something that must happen may take, on a host that is very busy. */
#define PATIENCE_MS	MINUTE_MS

/*
 * Ends the process, and so fails the test, unless @condition holds. Unlike the
 * harness's ASSERT macros, it also works in helper functions and child processes.
 */
#define require(condition) \
	((condition) ? (void)0 : die("%s:%d: %s does not hold", __FILE__, __LINE__, #condition))

/* Whether @condition comes true within PATIENCE_MS. */
#define eventually(condition) ({					\
	int64_t end_ms_ = now_ms() + PATIENCE_MS;			\
	bool held_;							\
									\
	while (!(held_ = (condition)) && now_ms() < end_ms_)		\
		sleep_ms(2);						\
	held_;								\
})

/* Runs @statement in a new process, and gives that process's id. */
#define in_child(statement) ({						\
	pid_t child_ = fork_child();					\
									\
	if (!child_) {							\
		statement;						\
		_exit(0);						\
	}								\
	child_;								\
})

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Formats a string into one of 16 buffers, which each thread reuses in turn. */
const char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Exits with status 2 unless this is a guest of tests/vm/run. */
void refuse_outside_guest(void);
/* Whether this is the debug or the kcsan kernel, which are slower and use more memory. */
bool kernel_is_instrumented(void);

int64_t clock_ms(clockid_t clock);
/* Time since boot, suspends included: the clock of the module's deadlines. */
int64_t now_ms(void);
int64_t unix_ms(void);
void sleep_ms(int64_t duration_ms);

bool is_readable(int fd, int timeout_ms);
/* Gives the content without its last newline, valid until the next call. */
const char *read_file(const char *path);
int64_t read_number(const char *path);
/* Gives 0, or a negative errno value. */
int write_file(const char *path, const char *content);

/* Until the next call, complaints in the kernel's log that match @regex do not fail the run. */
void expect_complaints(const char *regex);
/* Gives a descriptor with which kernel_logged() searches the messages from now on. */
int open_kernel_log(void);
bool kernel_logged(int log, const char *words);

/* The number that follows the first @label in @content. */
int64_t number_after(const char *content, const char *label);
int64_t meminfo_bytes(const char *field);
int64_t free_ram_bytes(void);
int64_t available_bytes(void);
/* The free pages that each CPU keeps for itself. available_bytes() leaves them out. */
int64_t per_cpu_free_bytes(void);
/* What the caches leave to a guest that has no movable memory. */
int64_t reserve_bytes(void);
/* @name is a counter of /proc/vmstat, with the space after it. */
int64_t vm_counter(const char *name);

void *map_private(size_t size);
/* As map_private(), with every page in RAM. */
void *use_memory(size_t size);
/* Uses memory until about @size is available, so that a test takes as long in any guest. */
void leave_available(int64_t size);
/* Goes on until the OOM killer ends this process. */
_Noreturn void use_all_memory(void);
void *map_shared(size_t size);
/* Gives @size writable bytes. Any access to the byte after them faults. */
void *map_before_hole(size_t size);
void *map_read_only(size_t size);

pid_t fork_child(void);
bool child_succeeds(pid_t child);
bool child_is_killed(pid_t child);
void kill_child(pid_t child);
bool sleeps_in_ioctl(pid_t process);
void become_nobody(void);
void drop_cap_sys_admin(void);

/* Speeds up a test that unloads the module often: an unload mostly waits for RCU. */
void expedite_grace_periods(bool on);
int load_module(const char *parameters);
int unload_module(void);
void reload_module(const char *parameters);

#endif
