/* SPDX-License-Identifier: GPL-2.0-only */
/* Many numbered keys, "PREFIX:0" and on, with values that check themselves (stamp.h). */
#ifndef SELFTESTS_KEYS_H
#define SELFTESTS_KEYS_H

#include "cache.h"

#define STAMPED_MAX (16 * MB)

/* Gives "PREFIX:NUMBER" in a static buffer, which the functions below overwrite too. */
const char *key_of(const char *prefix, unsigned int number);

long set_stamped(int fd, const char *key, size_t len, int64_t ttl_ms);
/* A GET that ends the test if the value is not one of this key's. */
long get_stamped(int fd, const char *key);
/* The serial number of the value that get_stamped() found last. */
uint64_t last_serial(void);

void fill(int fd, const char *prefix, unsigned int count, size_t len, int64_t ttl_ms);
/* Writes until the cache refuses or evicts. Gives the number written. */
unsigned int fill_to_cap(int fd, const char *prefix, size_t len, int64_t ttl_ms);
/* GETs and checks each key, so the eviction policy sees it used. Gives the number of hits. */
unsigned int read_keys(int fd, const char *prefix, unsigned int count);
/* Gives the number of keys that exist. The eviction policy does not see this. */
unsigned int count_keys(int fd, const char *prefix, unsigned int count);

/* Runs one step of a scan, and calls @found with each key, ended by a NUL. */
long scan_step(int fd, struct kvcache_scan *scan, void (*found)(const char *key, void *context),
	       void *context);
/* Repeats scan_step() until the scan is complete. */
void scan_to_end(int fd, struct kvcache_scan scan, void (*found)(const char *key, void *context),
		 void *context);

#endif
