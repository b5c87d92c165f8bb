/* SPDX-License-Identifier: GPL-2.0-only */
/* The prompt's history, and the file that keeps it. */
#ifndef KVCTL_CLIENT_HISTORY_H
#define KVCTL_CLIENT_HISTORY_H

void history_open(void);
/* Passes over a line that starts with a space, or that may hold a password. */
void history_remember(const char *line);
void history_close(void);

#endif
