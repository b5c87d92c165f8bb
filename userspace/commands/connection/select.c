// SPDX-License-Identifier: GPL-2.0-only
/*
 * SELECT, and what follows a SELECT that fails.
 *
 * Redis has 16 databases by default, so many clients never look at the reply to a SELECT
 * of one of those. If such a client stayed on its old database, it would read, overwrite
 * and flush another application's keys. So after a failed SELECT, every command on keys
 * fails until a SELECT succeeds.
 */
#include "commands/render.h"
#include "handlers.h"
#include "resp/number.h"

#define REDIS_DATABASES 16

static bool is_served(const struct service_config *config, uint64_t database)
{
	return database < config->database_count && config->databases[database];
}

bool call_database(struct call *call, size_t index, size_t *out)
{
	int64_t number;

	if (!call_int(call, index, &number))
		return false;
	if (number < INT32_MIN || number > INT32_MAX)
		return call_fail(call, "ERR value is out of range, value must between %d and %d",
				 INT32_MIN, INT32_MAX);
	if (!is_served(&call->session->service->config, number))
		return call_fail(call, "ERR DB index is out of range");
	*out = number;
	return true;
}

void run_select(struct call *call)
{
	struct session *session = call->session;
	size_t database = 0;

	if (!call_database(call, 1, &database))
		return;
	if (database != session->database && session->watches.count) {
		call_fail(call, "ERR a transaction cannot span databases: UNWATCH before SELECT");
		return;
	}
	session_select(session, database);
	render_ok(call);
}

bool select_changes_database(const struct call *call)
{
	uint64_t database;

	return call->command->run == run_select &&
	       (!slice_to_uint(call->argv[1], &database) || database != call->session->database);
}

/*
 * The cause makes no difference: it may be an unknown database, a missing password, MULTI
 * or WATCH. A number that a default Redis would refuse as well is ignored, unless it is
 * served here.
 */
void select_record_failure(const struct call *call)
{
	struct session *session = call->session;
	uint64_t database;

	if (call->argc == 2 && slice_to_uint(call->argv[1], &database) &&
	    database != session->database &&
	    (database < REDIS_DATABASES || is_served(&session->service->config, database)))
		session->refused_database = (int)database;
}

bool select_check_database(struct call *call)
{
	const struct service_config *config = &call->session->service->config;
	int database = call->session->refused_database;

	if (database < 0 || !(call->command->flags & (COMMAND_READ | COMMAND_WRITE)))
		return true;
	if (is_served(config, database))
		return call_fail(call,
				 "ERR no database is selected, as SELECT %d was refused: send it again, after AUTH and outside MULTI and WATCH",
				 database);
	if (config->stats)
		return call_fail(call,
				 "ERR no database is selected, as SELECT %d was refused: make a cache with `kvctl create NAME`, and start kvcache-gateway with --db %d=%s-NAME",
				 database, database, KVCACHE_DEVICE);
	return call_fail(call,
			 "ERR no database is selected, as SELECT %d was refused: make a cache with `kvctl create NAME`, and use it with `kvctl -d %s-NAME`; SELECT 0 returns to this one",
			 database, KVCACHE_DEVICE);
}
