// SPDX-License-Identifier: GPL-2.0-only
/* Reading a script's "#!" line. */
#include "shebang.h"

#define SHEBANG_MAX_BYTES	1024

/* These tell Redis what to do when it is full, a stale replica or in a cluster. */
static const char * const ignored_flags[] = {
	"allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys",
};

static bool parse_flag(struct call *call, struct slice flag, struct script *script)
{
	if (slice_equal(flag, slice_of("no-writes"))) {
		script->access = SCRIPT_NO_WRITES;
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(ignored_flags); i++)
		if (slice_equal(flag, slice_of(ignored_flags[i])))
			return true;
	return call_fail(call, "ERR Unexpected flag in script shebang: %.*s", quoted_len(flag),
			 flag.data);
}

static bool parse_option(struct call *call, struct slice option, struct script *script)
{
	struct slice rest;

	if (!slice_starts_with(option, "flags="))
		return call_fail(call, "ERR Unknown lua shebang option: %.*s", quoted_len(option),
				 option.data);
	rest = slice_from(option, strlen("flags="));
	for (bool more = rest.len; more;) {
		const char *comma = memchr(rest.data, ',', rest.len);
		struct slice flag = { rest.data, comma ? (size_t)(comma - rest.data) : rest.len };

		if (!parse_flag(call, flag, script))
			return false;
		more = comma;
		rest = slice_from(rest, flag.len + more);
	}
	return true;
}

static bool parse_words(struct call *call, const struct args *words, struct script *script)
{
	if (!slice_equal(words->argv[0], slice_of("#!lua")))
		return call_fail(call, "ERR Unexpected engine in script shebang: %.*s",
				 quoted_len(words->argv[0]), words->argv[0].data);
	script->access = SCRIPT_WRITES;
	for (size_t i = 1; i < words->argc; i++)
		if (!parse_option(call, words->argv[i], script))
			return false;
	return true;
}

bool shebang_parse(struct call *call, struct script *script)
{
	struct slice line = script->source;
	char unquoted[SHEBANG_MAX_BYTES];
	struct args words = { 0 };
	const char *end;
	bool parsed;

	script->access = SCRIPT_UNDECLARED;
	if (!slice_starts_with(line, "#!"))
		return true;
	end = memchr(line.data, '\n', line.len);
	if (!end)
		return call_fail(call, "ERR Invalid script shebang");
	line.len = end - line.data;
	if (line.len > sizeof(unquoted))
		return call_fail(call, "ERR script shebang is longer than %zu bytes",
				 sizeof(unquoted));
	/* The line's end stays, so that errors give the right line numbers. */
	script->source = slice_from(script->source, line.len);
	if (split_line(line.data, line.len, unquoted, &words))
		parsed = call_fail(call, "ERR Invalid engine in script shebang");
	else
		parsed = parse_words(call, &words, script);
	args_release(&words);
	return parsed;
}
