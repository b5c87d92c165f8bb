/* SPDX-License-Identifier: GPL-2.0-only */
/* What the fuzzers share: a session over a stand-in for the kernel, and a judge of replies. */
#ifndef TESTS_COMMANDS_FUZZ_H
#define TESTS_COMMANDS_FUZZ_H

#include "commands/commands.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Empties the cache. The bits of @mode choose a password and a small pause limit. */
struct session *fuzz_session_new(unsigned int mode);
/* Empties the output, which must be whole replies, and returns how many they were. */
size_t fuzz_take_replies(struct session *session);

#endif
