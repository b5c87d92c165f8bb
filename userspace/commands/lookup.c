// SPDX-License-Identifier: GPL-2.0-only
/* Finding a request's command, or saying why there is none. */
#include <ctype.h>
#include <limits.h>

#include "call.h"
#include "lookup.h"

#define INDEX_SLOTS	512	/* a power of two, and several for each command */

static const char * const other_types[] = {
	"hdel", "hexists", "hget", "hgetall", "hincrby", "hincrbyfloat", "hkeys", "hlen", "hmget",
	"hmset", "hscan", "hset", "hsetnx", "hvals", "blmove", "blpop", "brpop", "brpoplpush",
	"lindex", "linsert", "llen", "lmove", "lpop", "lpos", "lpush", "lrange", "lrem", "lset",
	"ltrim", "rpop", "rpoplpush", "rpush", "sadd", "scard", "sdiff", "sinter", "sismember",
	"smembers", "smove", "spop", "srandmember", "srem", "sscan", "sunion", "zadd", "zcard",
	"zcount", "zincrby", "zpopmax", "zpopmin", "zrange", "zrangebyscore", "zrank", "zrem",
	"zremrangebyrank", "zremrangebyscore", "zrevrange", "zscan", "zscore", "xack", "xadd",
	"xdel", "xgroup", "xlen", "xrange", "xread", "xreadgroup", "xtrim", "pfadd", "pfcount",
	"pfmerge", "geoadd", "geosearch", "bitcount", "bitfield", "bitop", "bitpos", "getbit",
	"setbit", "sort", NULL
};

static const char * const pub_sub[] = {
	"psubscribe", "publish", "pubsub", "punsubscribe", "spublish", "ssubscribe", "subscribe",
	"sunsubscribe", "unsubscribe", NULL
};

static const char * const functions[] = { "fcall", "fcall_ro", "function", NULL };

static const char * const persistence[] = {
	"bgrewriteaof", "bgsave", "dump", "lastsave", "restore", "save", NULL
};

/* Redis's commands that are left out on purpose, and the reason that their error gives. */
static const struct {
	const char * const *names;
	const char *cause;
} unsupported[] = {
	{ other_types, "kvcache holds only strings, and has no other data type" },
	{ pub_sub, "kvcache has no pub/sub; `kvctl watch` shows changes to keys" },
	{ functions, "kvcache has no functions; use EVAL" },
	{ persistence, "kvcache keeps nothing on disk; use `kvctl dump`" },
};

/* A hash table of command_table, with linear probing. It is built before main() runs. */
static const struct command *command_index[INDEX_SLOTS];

/* For each byte that a name can hold, its lower case. The others have one that no name holds. */
static char folded[UCHAR_MAX + 1];

static char fold_case(char c)
{
	return folded[(unsigned char)c];
}

static size_t first_slot(struct slice name)
{
	/* The low five bits of a letter are the same in either case. */
	return ((name.data[0] & 31U) * 16 + (name.data[name.len - 1] & 31U) + name.len * 9) %
	       INDEX_SLOTS;
}

__attribute__((constructor))
static void build_index(void)
{
	for (int c = 0; c <= UCHAR_MAX; c++)
		folded[c] = (char)(isalpha(c) || c == '_' ? tolower(c) : '?');
	for (const struct command *command = command_table; command->name; command++) {
		size_t slot = first_slot(slice_of(command->name));

		while (command_index[slot])
			slot = (slot + 1) % INDEX_SLOTS;
		command_index[slot] = command;
	}
}

/* Compares without regard to case. @letters is a command's name. */
static bool name_matches(struct slice name, const char *letters)
{
	for (size_t i = 0; i < name.len; i++)
		if (fold_case(name.data[i]) != letters[i])
			return false;
	return !letters[name.len];
}

const struct command *command_named(struct slice name)
{
	if (!name.len)
		return NULL;
	for (size_t slot = first_slot(name); command_index[slot]; slot = (slot + 1) % INDEX_SLOTS)
		if (name_matches(name, command_index[slot]->name))
			return command_index[slot];
	return NULL;
}

const struct command *command_find(struct request request)
{
	const struct command *command = command_named(request.argv[0]);

	if (!command || !command->subcommands || request.argc == 1)
		return command;
	for (const struct command *sub = command->subcommands; sub->name; sub++)
		if (slice_is(request.argv[1], strchr(sub->name, '|') + 1))
			return sub;
	return NULL;
}

const char *command_title(const struct command *command, char out[COMMAND_NAME_BYTES])
{
	size_t i;

	for (i = 0; command->name[i] && i < COMMAND_NAME_BYTES - 1; i++)
		out[i] = (char)(command->name[i] == '|' ? ' ' : toupper(command->name[i]));
	out[i] = '\0';
	return out;
}

const char *why_left_out(struct slice name)
{
	for (size_t i = 0; i < ARRAY_SIZE(unsupported); i++)
		for (const char * const *known = unsupported[i].names; *known; known++)
			if (slice_is(name, *known))
				return unsupported[i].cause;
	return NULL;
}

static void reply_with_arguments(struct reply *reply, struct request request)
{
	struct buffer list = { 0 };

	for (size_t i = 1; i < request.argc && list.len < QUOTED_MAX && !list.failed; i++) {
		int room = QUOTED_MAX - (int)list.len, len = quoted_len(request.argv[i]);

		buffer_printf(&list, "'%.*s' ", len < room ? len : room, request.argv[i].data);
	}
	reply_error(reply, "ERR unknown command '%.*s'%s%.*s", quoted_len(request.argv[0]),
		    request.argv[0].data, list.len ? ", with args beginning with: " : "",
		    (int)list.len, list.data ?: "");
	buffer_release(&list);
}

void reply_unknown_command(struct reply *reply, struct request request)
{
	const struct command *parent = command_named(request.argv[0]);
	const char *cause = why_left_out(request.argv[0]);
	char title[COMMAND_NAME_BYTES];

	if (parent && cause)
		reply_error(reply, "ERR unknown subcommand '%.*s': %s", quoted_len(request.argv[1]),
			    request.argv[1].data, cause);
	else if (parent)
		reply_error(reply, "ERR unknown subcommand '%.*s'. Try %s HELP.",
			    quoted_len(request.argv[1]), request.argv[1].data,
			    command_title(parent, title));
	else if (cause)
		reply_error(reply, "ERR unknown command '%.*s': %s", quoted_len(request.argv[0]),
			    request.argv[0].data, cause);
	else
		reply_with_arguments(reply, request);
}
