// SPDX-License-Identifier: GPL-2.0-only
/*
 * The command table: each command's syntax, flags, keys and handlers.
 *
 * A row gives the name, syntax and summary, then the group, arity and flags, as in struct
 * command. BATCH(a, b) names the handlers compile_a() and render_b(), and RUN(a) names
 * run_a().
 */
#include "commands/connection/handlers.h"
#include "commands/keys/handlers.h"
#include "commands/leases/handlers.h"
#include "commands/scripts/handlers.h"
#include "commands/server/handlers.h"
#include "commands/strings/handlers.h"
#include "commands/transactions/handlers.h"
#include "render.h"

#define NO_KEYS		.keys = { 0, 0, 0 }
#define KEY		.keys = { 1, 1, 1 }
#define TWO_KEYS	.keys = { 1, 2, 1 }
#define KEYS		.keys = { 1, -1, 1 }
#define PAIRS		.keys = { 1, -1, 2 }
#define SUBKEY		.keys = { 2, 2, 1 }

#define ON_SCRIPTS	(COMMAND_DECIDES | COMMAND_NO_SCRIPT)

#define RUN(handler)		.run = run_##handler
#define BATCH(first, second)	.compile = compile_##first, .render = render_##second

static const struct command client_subcommands[] = {
	{ "client|getname", "", "Return this connection's name",
	  "connection", 2, COMMAND_NETWORK | COMMAND_NO_SCRIPT, NO_KEYS, RUN(client_getname) },
	{ "client|help", "", "List the subcommands",
	  "connection", 2, COMMAND_NETWORK, NO_KEYS, RUN(help) },
	{ "client|id", "", "Return this connection's number",
	  "connection", 2, COMMAND_NETWORK | COMMAND_NO_SCRIPT, NO_KEYS, RUN(client_id) },
	{ "client|setinfo", "LIB-NAME|LIB-VER value", "Accept a client library's name or version",
	  "connection", 4, COMMAND_NETWORK | COMMAND_NO_SCRIPT, NO_KEYS, RUN(client_setinfo) },
	{ "client|setname", "name", "Name this connection",
	  "connection", 3, COMMAND_NETWORK | COMMAND_NO_SCRIPT, NO_KEYS, RUN(client_setname) },
	{ 0 }
};

static const struct command command_subcommands[] = {
	{ "command|count", "", "Count the commands",
	  "server", 2, COMMAND_NETWORK, NO_KEYS, RUN(command_count) },
	{ "command|docs", "[name ...]", "Return the summaries of commands",
	  "server", -2, COMMAND_NETWORK, NO_KEYS, RUN(command_docs) },
	{ "command|help", "", "List the subcommands",
	  "server", 2, COMMAND_NETWORK, NO_KEYS, RUN(help) },
	{ "command|info", "[name ...]", "Return the arity, flags and key positions of commands",
	  "server", -2, COMMAND_NETWORK, NO_KEYS, RUN(command_info) },
	{ "command|list", "", "List the commands",
	  "server", 2, COMMAND_NETWORK, NO_KEYS, RUN(command_list) },
	{ 0 }
};

static const struct command config_subcommands[] = {
	{ "config|get", "pattern [pattern ...]", "Return the settings that match",
	  "server", -3, COMMAND_NO_SCRIPT, NO_KEYS, RUN(config_get) },
	{ "config|help", "", "List the subcommands",
	  "server", 2, 0, NO_KEYS, RUN(help) },
	{ "config|resetstat", "", "Zero the statistics",
	  "server", 2, COMMAND_WRITE | COMMAND_ADMIN | COMMAND_NO_SCRIPT, NO_KEYS,
	  RUN(config_resetstat) },
	{ "config|set", "name value [name value ...]", "Change settings, all or none",
	  "server", -4, COMMAND_WRITE | COMMAND_ADMIN | COMMAND_NO_SCRIPT, NO_KEYS,
	  RUN(config_set) },
	{ 0 }
};

static const struct command function_subcommands[] = {
	{ "function|flush", "[ASYNC|SYNC]", "Do nothing, as there are no functions",
	  "server", -2, COMMAND_NETWORK | COMMAND_NO_SCRIPT, NO_KEYS, RUN(function_flush) },
	{ "function|help", "", "List the subcommands",
	  "server", 2, COMMAND_NETWORK, NO_KEYS, RUN(help) },
	{ 0 }
};

static const struct command memory_subcommands[] = {
	{ "memory|help", "", "List the subcommands",
	  "keyspace", 2, 0, NO_KEYS, RUN(help) },
	{ "memory|usage", "key [SAMPLES count]", "Return the bytes of RAM that a key takes",
	  "keyspace", -3, COMMAND_READ, SUBKEY, BATCH(usage, number_if_found) },
	{ 0 }
};

static const struct command object_subcommands[] = {
	{ "object|freq", "key",
	  "Return a key's access counter, under an LFU or the adaptive policy",
	  "keyspace", 3, COMMAND_READ, SUBKEY, BATCH(freq, number_if_found) },
	{ "object|help", "", "List the subcommands",
	  "keyspace", 2, 0, NO_KEYS, RUN(help) },
	{ "object|idletime", "key",
	  "Return the seconds since a key was used, under the other policies",
	  "keyspace", 3, COMMAND_READ, SUBKEY, BATCH(idletime, idletime) },
	{ 0 }
};

static const struct command script_subcommands[] = {
	{ "script|exists", "sha1 [sha1 ...]", "Say which of the scripts are kept",
	  "scripting", -3, ON_SCRIPTS, NO_KEYS, RUN(script_exists) },
	{ "script|flush", "[ASYNC|SYNC]", "Forget all scripts",
	  "scripting", -2, ON_SCRIPTS, NO_KEYS, RUN(script_flush) },
	{ "script|help", "", "List the subcommands",
	  "scripting", 2, 0, NO_KEYS, RUN(help) },
	{ "script|kill", "", "Fail, as a script is stopped only by its time limit",
	  "scripting", 2, COMMAND_NETWORK | COMMAND_NO_SCRIPT, NO_KEYS, RUN(script_kill) },
	{ "script|load", "script", "Keep a script, and return its SHA-1 for EVALSHA",
	  "scripting", 3, ON_SCRIPTS, NO_KEYS, RUN(script_load) },
	{ 0 }
};

const struct command command_table[] = {
	{ "append", "key value", "Add bytes to the end of a value",
	  "string", 3, COMMAND_WRITE, KEY, BATCH(append, length) },
	{ "auth", "[default] password", "Give the gateway's password",
	  "connection", -2, COMMAND_NETWORK | COMMAND_NO_AUTH | COMMAND_NO_SCRIPT, NO_KEYS,
	  RUN(auth) },
	{ "client", "subcommand", "Name this connection",
	  "connection", -2, COMMAND_NETWORK, NO_KEYS, .subcommands = client_subcommands },
	{ "command", "[subcommand]", "Describe the commands",
	  "server", -1, COMMAND_NETWORK, NO_KEYS,
	  .subcommands = command_subcommands, RUN(command) },
	{ "config", "subcommand", "Read or change the settings",
	  "server", -2, 0, NO_KEYS, .subcommands = config_subcommands },
	{ "copy", "source destination [DB number] [REPLACE]",
	  "Copy a value and its deadline to another key",
	  "keyspace", -3, COMMAND_WRITE, TWO_KEYS, BATCH(copy, applied) },
	{ "dbsize", "", "Count the keys",
	  "keyspace", 1, COMMAND_READ, NO_KEYS, BATCH(dbsize, number) },
	{ "decr", "key", "Subtract 1 from a counter",
	  "counter", 2, COMMAND_READ | COMMAND_WRITE, KEY, BATCH(decr, number) },
	{ "decrby", "key decrement", "Subtract an integer from a counter",
	  "counter", 3, COMMAND_READ | COMMAND_WRITE, KEY, BATCH(decrby, number) },
	{ "del", "key [key ...]", "Delete keys and count those that existed",
	  "keyspace", -2, COMMAND_WRITE | COMMAND_SPLIT, KEYS, BATCH(del, found_count) },
	{ "delex", "key [IFEQ value|IFVERSION version]",
	  "Delete a key if it has this value or version",
	  "keyspace", -2, COMMAND_READ | COMMAND_WRITE, KEY, BATCH(delex, delex) },
	{ "delprefix", "prefix", "Delete the keys that start with a prefix, and count them",
	  "keyspace", 2, COMMAND_WRITE | COMMAND_WALKS, NO_KEYS, RUN(delprefix) },
	{ "discard", "", "Drop the queued commands and the watches",
	  "transaction", 1, COMMAND_NO_QUEUE | COMMAND_NO_SCRIPT, NO_KEYS, RUN(discard) },
	{ "echo", "message", "Return the message",
	  "connection", 2, 0, NO_KEYS, RUN(echo) },
	{ "eval", "script numkeys [key ...] [argument ...]", "Run a Lua script as one atomic step",
	  "scripting", -3, COMMAND_READ | COMMAND_WRITE | ON_SCRIPTS, NO_KEYS, RUN(eval) },
	{ "eval_ro", "script numkeys [key ...] [argument ...]", "As EVAL, but refuse writes",
	  "scripting", -3, COMMAND_READ | ON_SCRIPTS, NO_KEYS, RUN(eval) },
	{ "evalsha", "sha1 numkeys [key ...] [argument ...]", "Run a script that was sent before",
	  "scripting", -3, COMMAND_READ | COMMAND_WRITE | ON_SCRIPTS, NO_KEYS, RUN(evalsha) },
	{ "evalsha_ro", "sha1 numkeys [key ...] [argument ...]", "As EVALSHA, but refuse writes",
	  "scripting", -3, COMMAND_READ | ON_SCRIPTS, NO_KEYS, RUN(evalsha) },
	{ "exec", "", "Run the queued commands as one atomic step",
	  "transaction", 1, COMMAND_NO_QUEUE | COMMAND_NO_SCRIPT, NO_KEYS, RUN(exec) },
	{ "exists", "key [key ...]", "Count how many of the keys exist",
	  "keyspace", -2, COMMAND_READ | COMMAND_SPLIT, KEYS, BATCH(stat, found_count) },
	{ "expire", "key seconds [NX|XX] [GT|LT]", "Give a key a time to live in seconds",
	  "expiry", -3, COMMAND_WRITE, KEY, BATCH(expire, applied) },
	{ "expireat", "key unix-seconds [NX|XX] [GT|LT]", "Give a key a deadline in Unix seconds",
	  "expiry", -3, COMMAND_WRITE, KEY, BATCH(expireat, applied) },
	{ "expiretime", "key", "Return a key's deadline in Unix seconds",
	  "expiry", 2, COMMAND_READ, KEY, BATCH(stat, expiretime) },
	{ "fill", "key token value [EX seconds|PX milliseconds]",
	  "End a lease by storing the value, unless the lease was lost",
	  "lease", -4, COMMAND_WRITE | COMMAND_NO_MULTI | COMMAND_NO_SCRIPT, KEY, RUN(fill) },
	{ "flushall", "[ASYNC|SYNC]", "Delete every key of every database",
	  "keyspace", -1, COMMAND_WRITE, NO_KEYS, BATCH(flush, flushall) },
	{ "flushdb", "[ASYNC|SYNC]", "Delete every key of this database",
	  "keyspace", -1, COMMAND_WRITE, NO_KEYS, BATCH(flush, ok) },
	{ "function", "subcommand", "Accept FUNCTION FLUSH; there are no functions",
	  "server", -2, COMMAND_NETWORK, NO_KEYS, .subcommands = function_subcommands },
	{ "get", "key", "Return a value",
	  "string", 2, COMMAND_READ, KEY, BATCH(get, value) },
	{ "getdel", "key", "Return a value and delete its key",
	  "string", 2, COMMAND_READ | COMMAND_WRITE, KEY, BATCH(getdel, value) },
	{ "getex",
	  "key [EX seconds|PX milliseconds|EXAT unix-seconds|PXAT unix-milliseconds|PERSIST]",
	  "Return a value and change its deadline",
	  "string", -2, COMMAND_READ | COMMAND_WRITE, KEY, BATCH(getex, getex) },
	{ "getlease", "key [WAIT milliseconds] [HOLD milliseconds]",
	  "Return a value or, to one caller, a token to FILL the key with",
	  "lease", -2, COMMAND_READ | COMMAND_WRITE | COMMAND_NO_MULTI | COMMAND_NO_SCRIPT, KEY,
	  RUN(getlease) },
	{ "getrange", "key start end", "Return part of a value",
	  "string", 4, COMMAND_READ, KEY, BATCH(getrange, data) },
	{ "getset", "key value", "Store a value and return the old one",
	  "string", 3, COMMAND_READ | COMMAND_WRITE, KEY, BATCH(getset, value) },
	{ "getversion", "key", "Return a value and its version, for IFVERSION",
	  "string", 2, COMMAND_READ, KEY, BATCH(get, getversion) },
	{ "hello", "[2|3 [AUTH default password] [SETNAME name]]",
	  "Choose the protocol and describe the server",
	  "connection", -1,
	  COMMAND_NETWORK | COMMAND_NO_AUTH | COMMAND_NO_MULTI | COMMAND_NO_SCRIPT, NO_KEYS,
	  RUN(hello) },
	{ "incr", "key", "Add 1 to a counter",
	  "counter", 2, COMMAND_READ | COMMAND_WRITE, KEY, BATCH(incr, number) },
	{ "incrby", "key increment", "Add an integer to a counter",
	  "counter", 3, COMMAND_READ | COMMAND_WRITE, KEY, BATCH(incrby, number) },
	{ "incrbyex",
	  "key increment EX seconds|PX milliseconds|EXAT unix-seconds|PXAT unix-milliseconds",
	  "Add an integer to a counter, and give a new one a deadline",
	  "counter", 5, COMMAND_READ | COMMAND_WRITE, KEY, BATCH(incrbyex, number) },
	{ "incrbyfloat", "key increment", "Add a floating-point number to a counter",
	  "counter", 3, COMMAND_READ | COMMAND_WRITE | COMMAND_DECIDES, KEY, RUN(incrbyfloat) },
	{ "info", "[section ...]", "Report memory, hits, expiry and eviction",
	  "server", -1, COMMAND_TEXT, NO_KEYS, RUN(info) },
	{ "keys", "pattern", "List the keys that match a glob pattern",
	  "keyspace", 2, COMMAND_READ | COMMAND_WALKS, NO_KEYS, RUN(keys) },
	{ "memory", "subcommand", "Report the memory of a key",
	  "keyspace", -2, 0, NO_KEYS, .subcommands = memory_subcommands },
	{ "mget", "key [key ...]", "Return several values",
	  "string", -2, COMMAND_READ | COMMAND_SPLIT, KEYS, BATCH(get, values) },
	{ "mset", "key value [key value ...]", "Store several values at once",
	  "string", -3, COMMAND_WRITE, PAIRS, BATCH(mset, ok) },
	{ "msetnx", "key value [key value ...]",
	  "Store several values at once, if none of the keys exists",
	  "string", -3, COMMAND_READ | COMMAND_WRITE, PAIRS, BATCH(msetnx, msetnx) },
	{ "multi", "", "Queue the commands up to EXEC",
	  "transaction", 1, COMMAND_NO_QUEUE | COMMAND_NO_SCRIPT, NO_KEYS, RUN(multi) },
	{ "object", "subcommand", "Report a key's access history",
	  "keyspace", -2, 0, NO_KEYS, .subcommands = object_subcommands },
	{ "persist", "key", "Remove a key's deadline",
	  "expiry", 2, COMMAND_WRITE, KEY, BATCH(persist, applied) },
	{ "pexpire", "key milliseconds [NX|XX] [GT|LT]",
	  "Give a key a time to live in milliseconds",
	  "expiry", -3, COMMAND_WRITE, KEY, BATCH(pexpire, applied) },
	{ "pexpireat", "key unix-milliseconds [NX|XX] [GT|LT]",
	  "Give a key a deadline in Unix milliseconds",
	  "expiry", -3, COMMAND_WRITE, KEY, BATCH(pexpireat, applied) },
	{ "pexpiretime", "key", "Return a key's deadline in Unix milliseconds",
	  "expiry", 2, COMMAND_READ, KEY, BATCH(stat, pexpiretime) },
	{ "ping", "[message]", "Return PONG, or the message",
	  "connection", -1, 0, NO_KEYS, RUN(ping) },
	{ "psetex", "key milliseconds value", "Store a value with a time to live in milliseconds",
	  "string", 4, COMMAND_WRITE, KEY, BATCH(psetex, ok) },
	{ "pttl", "key", "Return a key's time to live in milliseconds",
	  "expiry", 2, COMMAND_READ, KEY, BATCH(stat, pttl) },
	{ "quit", "", "End the connection",
	  "connection", -1, COMMAND_NO_AUTH | COMMAND_NO_QUEUE | COMMAND_NO_SCRIPT, NO_KEYS,
	  RUN(quit) },
	{ "randomkey", "", "Return some key",
	  "keyspace", 1, COMMAND_READ, NO_KEYS, BATCH(randomkey, value) },
	{ "rename", "key newkey", "Move a value and its deadline to another key",
	  "keyspace", 3, COMMAND_WRITE, TWO_KEYS, BATCH(rename, rename) },
	{ "renamenx", "key newkey", "Move a value and its deadline to a key that does not exist",
	  "keyspace", 3, COMMAND_WRITE, TWO_KEYS, BATCH(renamenx, renamenx) },
	{ "reset", "", "Return the connection to how it began",
	  "connection", 1, COMMAND_NETWORK | COMMAND_NO_AUTH | COMMAND_NO_QUEUE | COMMAND_NO_SCRIPT,
	  NO_KEYS, RUN(reset) },
	{ "scan", "cursor [MATCH pattern] [COUNT count] [TYPE type]",
	  "List some keys, and the cursor to go on from",
	  "keyspace", -2, COMMAND_READ | COMMAND_WALKS, NO_KEYS, RUN(scan) },
	{ "script", "subcommand", "Keep and forget Lua scripts",
	  "scripting", -2, 0, NO_KEYS, .subcommands = script_subcommands },
	{ "select", "number", "Switch to another database of the gateway",
	  "connection", 2, COMMAND_NETWORK, NO_KEYS, RUN(select) },
	{ "set",
	  "key value [NX|XX|IFEQ value|IFVERSION version] [GET] [EX seconds|PX milliseconds|EXAT unix-seconds|PXAT unix-milliseconds|KEEPTTL]",
	  "Store a value",
	  "string", -3, COMMAND_WRITE, KEY, BATCH(set, set) },
	{ "setex", "key seconds value", "Store a value with a time to live in seconds",
	  "string", 4, COMMAND_WRITE, KEY, BATCH(setex, ok) },
	{ "setnx", "key value", "Store a value if the key does not exist",
	  "string", 3, COMMAND_WRITE, KEY, BATCH(setnx, applied) },
	{ "setrange", "key offset value", "Overwrite part of a value",
	  "string", 4, COMMAND_WRITE, KEY, BATCH(setrange, length) },
	{ "strlen", "key", "Return a value's length",
	  "string", 2, COMMAND_READ, KEY, BATCH(touch, length) },
	{ "substr", "key start end", "The same as GETRANGE",
	  "string", 4, COMMAND_READ, KEY, BATCH(getrange, data) },
	{ "time", "", "Return the time in Unix seconds and microseconds",
	  "server", 1, 0, NO_KEYS, RUN(time) },
	{ "touch", "key [key ...]", "Mark keys as used, and count those that exist",
	  "keyspace", -2, COMMAND_READ | COMMAND_SPLIT, KEYS, BATCH(touch, found_count) },
	{ "ttl", "key", "Return a key's time to live in seconds",
	  "expiry", 2, COMMAND_READ, KEY, BATCH(stat, ttl) },
	{ "type", "key", "Return \"string\", or \"none\" for a missing key",
	  "keyspace", 2, COMMAND_READ, KEY, BATCH(stat, type) },
	{ "unlease", "key token", "End a lease without a value, so that another caller gets it",
	  "lease", 3, COMMAND_WRITE | COMMAND_NO_MULTI | COMMAND_NO_SCRIPT, KEY, RUN(unlease) },
	{ "unlink", "key [key ...]", "The same as DEL",
	  "keyspace", -2, COMMAND_WRITE | COMMAND_SPLIT, KEYS, BATCH(del, found_count) },
	{ "unwatch", "", "Forget the watched keys",
	  "transaction", 1, COMMAND_NO_SCRIPT, NO_KEYS, RUN(unwatch) },
	{ "watch", "key [key ...]", "Make the next EXEC fail if one of the keys changes",
	  "transaction", -2, COMMAND_READ | COMMAND_NO_QUEUE | COMMAND_NO_SCRIPT, KEYS,
	  RUN(watch) },
	{ 0 }
};
