/* SPDX-License-Identifier: GPL-2.0-only */
/* A line on stderr that shows how far a long job is. It appears only on a terminal. */
#ifndef KVCTL_PROGRESS_H
#define KVCTL_PROGRESS_H

#include <stdint.h>

/* Cheap enough to call for every key. @total is an estimate, or 0 if unknown. */
void progress_show(const char *verb, uint64_t done, uint64_t total, const char *noun);
void progress_clear(void);

#endif
