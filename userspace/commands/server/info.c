// SPDX-License-Identifier: GPL-2.0-only
/* INFO, under Redis's names wherever Redis has the figure. */
#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "handlers.h"
#include "resp/number.h"
#include "uapi/statistics.h"

struct report {
	struct buffer text;
	const struct session *session;
	const struct service_stats *gateway;	/* NULL in kvctl */
	struct kvcache_stats stats;
};

static void put_text(struct report *report, const char *name, const char *value)
{
	buffer_printf(&report->text, "%s:%s\r\n", name, value);
}

static void put_number(struct report *report, const char *name, uint64_t value)
{
	buffer_printf(&report->text, "%s:%" PRIu64 "\r\n", name, value);
}

static void put_size(struct report *report, const char *name, uint64_t bytes)
{
	static const struct number_format as_redis = {
		.exact_below = 1024, .exact_unit = "B",
		.units = "KMGTPE", .step = 1024, .next_unit_at = 1024, .decimals = 2,
	};
	char human[16];

	format_number(human, sizeof(human), bytes, &as_redis);
	put_number(report, name, bytes);
	buffer_printf(&report->text, "%s_human:%s\r\n", name, human);
}

enum statistic_section { IN_NONE, IN_MEMORY, IN_STATS };

#define STATISTIC(field, section, ...) { #field, IN_##section, report->stats.field },

/* The module's statistics that INFO shows under their own names. */
static void put_statistics(struct report *report, enum statistic_section section)
{
	const struct {
		const char *name;
		enum statistic_section section;
		uint64_t value;
	} rows[] = { KVCACHE_STATISTICS(STATISTIC) };

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (rows[i].section == section)
			put_number(report, rows[i].name, rows[i].value);
}

static void put_setting(struct report *report, const char *name, const char *setting)
{
	char value[64];

	if (kvcache_config_get(report->session->cache, setting, value, sizeof(value)) >= 0)
		put_text(report, name, value);
}

static double ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static void put_server(struct report *report)
{
	uint64_t uptime_s = report->stats.uptime_ms / 1000;
	struct utsname host = { 0 };

	uname(&host);
	put_text(report, "redis_version", REDIS_VERSION);
	put_text(report, "kvcache_version", KVCACHE_VERSION);
	put_text(report, "redis_mode", "standalone");
	buffer_printf(&report->text, "os:%s %s %s\r\n", host.sysname, host.release, host.machine);
	put_number(report, "arch_bits", 64);
	if (report->gateway) {
		put_number(report, "process_id", getpid());
		put_number(report, "tcp_port", report->gateway->port);
	}
	put_number(report, "server_time_usec", clock_ms(CLOCK_REALTIME) * 1000);
	put_number(report, "uptime_in_seconds", uptime_s);
	put_number(report, "uptime_in_days", uptime_s / 86400);
	put_setting(report, "hz", "hz");
	put_setting(report, "configured_hz", "hz");
	put_setting(report, "expiry", "expiry");
}

static void put_clients(struct report *report)
{
	put_number(report, "connected_clients",
		   report->gateway ? report->gateway->connected_clients : 1);
	if (report->gateway)
		put_number(report, "maxclients", report->gateway->max_clients);
}

static void put_memory(struct report *report)
{
	const struct kvcache_stats *stats = &report->stats;
	uint64_t overhead = stats->used_memory - stats->used_memory_payload;
	struct sysinfo host = { 0 };

	sysinfo(&host);
	put_size(report, "used_memory", stats->used_memory);
	put_size(report, "used_memory_rss", stats->used_memory);
	put_size(report, "used_memory_peak", stats->used_memory_peak);
	buffer_printf(&report->text, "used_memory_peak_perc:%.2f%%\r\n",
		      100 * ratio(stats->used_memory, stats->used_memory_peak));
	put_number(report, "used_memory_overhead", overhead);
	put_number(report, "used_memory_startup", stats->used_memory_fixed);
	put_number(report, "used_memory_dataset", stats->used_memory_payload);
	put_size(report, "total_system_memory", (uint64_t)host.totalram * host.mem_unit);
	put_size(report, "maxmemory", stats->maxmemory);
	put_setting(report, "maxmemory_policy", "maxmemory-policy");
	buffer_printf(&report->text, "mem_fragmentation_ratio:%.2f\r\n",
		      ratio(stats->used_memory, stats->used_memory - stats->used_memory_slack));
	put_number(report, "mem_fragmentation_bytes", stats->used_memory_slack);
	if (report->gateway)
		put_number(report, "mem_clients_normal", report->gateway->client_bytes);
	put_statistics(report, IN_MEMORY);
}

static void put_persistence(struct report *report)
{
	put_number(report, "loading", 0);
	put_number(report, "rdb_bgsave_in_progress", 0);
	put_number(report, "aof_enabled", 0);
}

static void put_stats(struct report *report)
{
	const struct service_stats *gateway = report->gateway;
	const struct kvcache_stats *stats = &report->stats;

	if (gateway) {
		put_number(report, "total_connections_received", gateway->accepted_connections);
		put_number(report, "total_net_input_bytes", gateway->input_bytes);
		put_number(report, "total_net_output_bytes", gateway->output_bytes);
		put_number(report, "rejected_connections", gateway->rejected_connections);
		put_number(report, "evicted_clients", gateway->evicted_clients);
	}
	put_number(report, "total_commands_processed", stats->operations);
	put_number(report, "expire_cycle_cpu_milliseconds", stats->expire_cycle_us / 1000);
	put_statistics(report, IN_STATS);
}

static void put_replication(struct report *report)
{
	put_text(report, "role", "master");
	put_number(report, "connected_slaves", 0);
}

static void put_cpu(struct report *report)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_SELF, &usage);
	buffer_printf(&report->text, "used_cpu_sys:%ld.%06ld\r\nused_cpu_user:%ld.%06ld\r\n",
		      (long)usage.ru_stime.tv_sec, (long)usage.ru_stime.tv_usec,
		      (long)usage.ru_utime.tv_sec, (long)usage.ru_utime.tv_usec);
}

static void put_cluster(struct report *report)
{
	put_number(report, "cluster_enabled", 0);
}

/* An avg_ttl of 0 is Redis's way to say that it has no estimate. */
static void put_keyspace(struct report *report)
{
	const struct service_config *config = &report->session->service->config;

	for (size_t i = 0; i < config->database_count; i++) {
		struct kvcache_stats stats;

		if (config->databases[i] && !kvcache_stats(config->databases[i], &stats) &&
		    stats.keys)
			buffer_printf(&report->text, "db%zu:keys=%llu,expires=%llu,avg_ttl=0\r\n",
				      i, stats.keys, stats.expires);
	}
}

static const struct {
	const char *title;
	void (*put)(struct report *report);
} sections[] = {
	{ "Server", put_server },
	{ "Clients", put_clients },
	{ "Memory", put_memory },
	{ "Persistence", put_persistence },
	{ "Stats", put_stats },
	{ "Replication", put_replication },
	{ "CPU", put_cpu },
	{ "Cluster", put_cluster },
	{ "Keyspace", put_keyspace },
};

static bool is_wanted(const struct call *call, const char *title)
{
	for (size_t i = 1; i < call->argc; i++)
		if (slice_is(call->argv[i], title) || slice_is(call->argv[i], "all") ||
		    slice_is(call->argv[i], "default") || slice_is(call->argv[i], "everything"))
			return true;
	return call->argc == 1;
}

void run_info(struct call *call)
{
	struct report report = {
		.session = call->session,
		.gateway = call->session->service->config.stats,
	};
	int err = kvcache_stats(call->session->cache, &report.stats);

	for (size_t i = 0; !err && i < ARRAY_SIZE(sections); i++) {
		if (!is_wanted(call, sections[i].title))
			continue;
		buffer_printf(&report.text, "%s# %s\r\n", report.text.len ? "\r\n" : "",
			      sections[i].title);
		sections[i].put(&report);
	}
	if (err || report.text.failed)
		call_fail_errno(call, err ?: -ENOMEM);
	else
		reply_verbatim(call->reply, "txt", buffer_slice(&report.text));
	buffer_release(&report.text);
}
