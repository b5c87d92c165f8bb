/* SPDX-License-Identifier: GPL-2.0-only */
/* The experiments. main.c gives their arguments; @args ends with NULL. */
#ifndef BENCH_EXPERIMENTS_H
#define BENCH_EXPERIMENTS_H

#include <stddef.h>
#include <stdint.h>

struct key;

void run_costs(char **args);
void run_copies(char **args);
void run_client(char **args);
void run_large_values(char **args);
void run_patches(char **args);
void run_multi(char **args);
void run_elements(char **args);
void run_collection_ram(char **args);
void run_commit(char **args);
void run_evicting_set(char **args);
void run_growth(char **args);
void run_disturbances(char **args);
void run_noise(char **args);
void run_scaling(char **args);
void run_neighbour(char **args);
void run_expiry(char **args);
void run_idle(char **args);
void run_density(char **args);
void run_shift(char **args);
void run_mixed_sizes(char **args);
void run_tiny_cap(char **args);
void run_replay(char **args);
void run_equal_ram(char **args);
void run_pattern(char **args);
void run_lru_picture(char **args);
void run_policy_switch(char **args);

/* Instructions for each key of the operation @name, among @keys keys of family 'k'. */
double cost_of(const char *name, uint64_t keys, size_t value_len);
/* The same, as the mean of one pass over the caller's own keys. */
double cost_of_sequence(const char *name, const struct key *sequence, size_t count,
			size_t value_len);
/* Sleeps while the work that writes left behind is done, and gives its instructions. */
int64_t aftermath(void);

#endif
