/* SPDX-License-Identifier: GPL-2.0-only */
/* The limits on scripts, and the options that set them in kvctl and the gateway. */
#ifndef COMMANDS_SCRIPTS_OPTIONS_H
#define COMMANDS_SCRIPTS_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct script_limits {
	bool off;		/* no script is run or loaded */
	int64_t timeout_ms;	/* for all the scripts and attempts of one atomic step */
	uint64_t memory_bytes;	/* of the interpreter */
	uint64_t cache_bytes;	/* see cache.h */
};

extern const struct script_limits script_default_limits;

/* What getopt_long() is to return for each. */
enum {
	OPTION_SCRIPT_TIMEOUT = 0x200,	/* --script-timeout-ms */
	OPTION_SCRIPT_MEMORY,		/* --script-memory */
	OPTION_SCRIPT_CACHE,		/* --script-cache */
};

#define SCRIPT_OPTIONS_HELP \
	"  --script-timeout-ms N     stop a Lua script after this long (5000)\n" \
	"  --script-memory SIZE      stop one that needs more memory (256mb)\n" \
	"  --script-cache SIZE       texts kept from EVAL, and as much from SCRIPT LOAD (8mb)"

/* Sets the limit of @option. If @text is bad, it returns a message that says what is wanted. */
const char *script_option_parse(struct script_limits *limits, int option, const char *text);

#endif
