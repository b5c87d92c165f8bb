/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef GATEWAY_SYSTEMD_H
#define GATEWAY_SYSTEMD_H

#define SYSTEMD_FIRST_FD	3

/* How many descriptors this process was passed, from SYSTEMD_FIRST_FD on. */
int systemd_fd_count(void);
/* Tells the service manager, if there is one, that the gateway serves. */
void systemd_notify_ready(void);

#endif
