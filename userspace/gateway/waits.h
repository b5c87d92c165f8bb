/* SPDX-License-Identifier: GPL-2.0-only */
/* Each database's wait queue, through which the kernel says whose wait for a lease is over. */
#ifndef GATEWAY_WAITS_H
#define GATEWAY_WAITS_H

#include "gateway.h"

/* Needs the databases and the event loop. */
void waits_start(struct gateway *gateway);
/* Call once the clients are closed. */
void waits_stop(struct gateway *gateway);

#endif
