/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions that the command table names, by file. See call.h. */
#ifndef COMMANDS_HANDLERS_H
#define COMMANDS_HANDLERS_H

#include "call.h"

/* render.c */
int64_t count_found(const struct call *call);
void render_ok(struct call *call);
void render_applied(struct call *call);
void render_data(struct call *call);
void render_elements(struct call *call);
void render_found_count(struct call *call);
void render_length(struct call *call);
void render_number(struct call *call);
void render_number_if_found(struct call *call);
void render_value(struct call *call);
void render_values(struct call *call);

/* string.c */
void compile_append(struct call *call);
void compile_get(struct call *call);
void compile_getdel(struct call *call);
void compile_getrange(struct call *call);
void compile_getset(struct call *call);
void compile_mset(struct call *call);
void compile_msetnx(struct call *call);
void compile_psetex(struct call *call);
void compile_set(struct call *call);
void compile_setex(struct call *call);
void compile_setnx(struct call *call);
void compile_setrange(struct call *call);
void render_getversion(struct call *call);
void render_msetnx(struct call *call);
void render_set(struct call *call);

/* counter.c */
void compile_decr(struct call *call);
void compile_decrby(struct call *call);
void compile_incr(struct call *call);
void compile_incrby(struct call *call);
void compile_incrbyex(struct call *call);
void compile_incrbyfloat(struct call *call);
void render_incrbyfloat(struct call *call);

/* expiry.c */
void compile_expire(struct call *call);
void compile_expireat(struct call *call);
void compile_getex(struct call *call);
void compile_persist(struct call *call);
void compile_pexpire(struct call *call);
void compile_pexpireat(struct call *call);
void render_expiretime(struct call *call);
void render_getex(struct call *call);
void render_pexpiretime(struct call *call);
void render_pttl(struct call *call);
void render_ttl(struct call *call);

/* keyspace.c */
void compile_copy(struct call *call);
void compile_dbsize(struct call *call);
void compile_del(struct call *call);
void compile_delex(struct call *call);
void compile_flush(struct call *call);
void compile_freq(struct call *call);
void compile_idletime(struct call *call);
void compile_randomkey(struct call *call);
void compile_rename(struct call *call);
void compile_renamenx(struct call *call);
void compile_stat(struct call *call);
void compile_touch(struct call *call);
void compile_usage(struct call *call);
void render_delex(struct call *call);
void render_flushall(struct call *call);
void render_idletime(struct call *call);
void render_rename(struct call *call);
void render_renamenx(struct call *call);
void render_type(struct call *call);

/* scan.c */
void run_keys(struct call *call);
void run_scan(struct call *call);

/* delprefix.c */
void run_delprefix(struct call *call);
void deletion_abandon(struct deletion *deletion, const struct session *session);
void deletion_finish(struct deletion *deletion);

/* lease.c */
void run_fill(struct call *call);
void run_getlease(struct call *call);
void run_unlease(struct call *call);
void leases_release(struct session *session);

/* config.c */
void run_config_get(struct call *call);
void run_config_resetstat(struct call *call);
void run_config_set(struct call *call);

/* info.c */
void run_info(struct call *call);

/* connection.c */
void run_auth(struct call *call);
void run_client_getname(struct call *call);
void run_client_id(struct call *call);
void run_client_setinfo(struct call *call);
void run_client_setname(struct call *call);
void run_echo(struct call *call);
void run_flush_scripts(struct call *call);
void run_hello(struct call *call);
void run_ping(struct call *call);
void run_quit(struct call *call);
void run_reset(struct call *call);
void run_time(struct call *call);

/* select.c */
void run_select(struct call *call);
/* Fails the call unless argument @index is a database that is served. */
bool call_database(struct call *call, size_t index, size_t *out);
/* To be told of each SELECT that has failed. */
void select_note_refusal(const struct call *call);
/* Fails a call on keys that follows a refused SELECT. */
bool select_admits(struct call *call);

/* describe.c */
void run_command(struct call *call);
void run_command_count(struct call *call);
void run_command_docs(struct call *call);
void run_command_info(struct call *call);
void run_command_list(struct call *call);
void run_help(struct call *call);

/* transaction.c */
/* Queues a call after MULTI, or fails it. */
void transaction_queue(struct call *call);
/* Forgets the queued commands and the watched keys. */
void transaction_discard(struct session *session);
void run_discard(struct call *call);
void run_exec(struct call *call);
void run_multi(struct call *call);
void run_unwatch(struct call *call);
void run_watch(struct call *call);

#endif
