/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a line at the prompt, without letting libedit drop any of its bytes. */
#ifndef KVCTL_CLIENT_KEYBOARD_H
#define KVCTL_CLIENT_KEYBOARD_H

/* Call first, before anything else of libedit. */
void keyboard_install(void);
/* Returns a line to free, or NULL at the end of the input. */
char *keyboard_read_line(const char *prompt);
/* The next byte if it has come already, as in pasted text, and otherwise EOF. */
int keyboard_peek(void);

#endif
