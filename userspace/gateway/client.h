/* SPDX-License-Identifier: GPL-2.0-only */
/* Accepting and closing client connections. */
#ifndef GATEWAY_CLIENT_H
#define GATEWAY_CLIENT_H

#include "gateway.h"

/* Takes over @fd, a nonblocking socket. */
void client_accept(struct gateway *gateway, int fd);
void clients_close(struct gateway *gateway);

#endif
