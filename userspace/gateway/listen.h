/* SPDX-License-Identifier: GPL-2.0-only */
/* The sockets that clients connect to. */
#ifndef GATEWAY_LISTEN_H
#define GATEWAY_LISTEN_H

#include "gateway.h"

/* Listens on the sockets that systemd passes and that the options name. Exits on failure. */
void listen_start(struct gateway *gateway);
void listen_stop(struct gateway *gateway);

#endif
