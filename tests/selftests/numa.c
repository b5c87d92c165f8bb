// SPDX-License-Identifier: GPL-2.0-only
/* A guest with a large NUMA node and a small one. Each has one CPU, of the same number. */
#include <linux/mempolicy.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/cpus.h"
#include "lib/harness.h"

#define LARGE_NODE	0
#define SMALL_NODE	1
#define VALUE_LEN	(64 * KB)
#define CGROUPS		"/sys/fs/cgroup"
#define CGROUPS_V1	"/tmp/cpuset"

static const unsigned long small_mask = 1 << SMALL_NODE;

static int64_t node_bytes(int node, const char *field)
{
	return number_after(read_file(text("/sys/devices/system/node/node%d/meminfo", node)),
			    field) * KB;
}

static void bind_by_policy(void)
{
	stay_on_cpu(SMALL_NODE);
	require(!syscall(SYS_set_mempolicy, MPOL_BIND, &small_mask, 8 * sizeof(small_mask)));
}

static void join_small_cpuset(const char *root)
{
	stay_on_cpu(SMALL_NODE);
	require(!mkdir(text("%s/small", root), 0755) || errno == EEXIST);
	require(!write_file(text("%s/small/cpuset.cpus", root), text("%d", SMALL_NODE)));
	require(!write_file(text("%s/small/cpuset.mems", root), text("%d", SMALL_NODE)));
	require(!write_file(text("%s/small/cgroup.procs", root), "0"));
}

static void bind_by_cpuset(void)
{
	require(!write_file(CGROUPS "/cgroup.subtree_control", "+cpuset"));
	join_small_cpuset(CGROUPS);
}

/* Behind a hardwall, even what the kernel allocates for a process stays on its nodes. */
static void bind_by_hardwall(void)
{
	join_small_cpuset(CGROUPS_V1);
	require(!write_file(CGROUPS_V1 "/small/cpuset.mem_hardwall", "1"));
}

static int new_cache(void)
{
	reload_module("");
	return fresh_cache("maxmemory=0 policy=allkeys-lru");
}

/* Writes twice what the small node holds, and then enough keys for the index to grow. */
static void write_while_bound(void (*bind)(void))
{
	unsigned int count = 2 * node_bytes(SMALL_NODE, "MemTotal:") / VALUE_LEN, failed = 0;
	int fd = new_cache();

	bind();
	for (unsigned int i = 0; i < count; i++)
		failed += !!set_stamped(fd, key_of("k", i), VALUE_LEN, 0);
	if (failed)
		die("%u of %u SETs failed", failed, count);
	fill(fd, "small", 2000, 16, HOUR_MS);
	use_memory(4 * MB);
	require(stats(fd).keys == count + 2000);
}

TEST(a_writer_is_not_held_to_its_memory_policy)
{
	write_while_bound(bind_by_policy);
}

TEST(a_writer_is_not_held_to_its_cpuset)
{
	write_while_bound(bind_by_cpuset);
}

static void exhaust_by_policy(void)
{
	bind_by_policy();
	use_all_memory();
}

static void exhaust_by_cpuset(void)
{
	bind_by_cpuset();
	use_all_memory();
}

/* The policy of one mapping does not show in the task. */
static void exhaust_by_mapping(void)
{
	size_t size = 2 * node_bytes(SMALL_NODE, "MemTotal:");
	void *memory = map_private(size);

	require(!write_file("/proc/self/oom_score_adj", "1000"));
	require(!syscall(SYS_mbind, memory, size, MPOL_BIND, &small_mask, 8 * sizeof(small_mask),
			 0));
	memset(memory, 1, size);
}

TEST(a_node_that_runs_out_costs_no_key_on_another)
{
	void (*const ways[])(void) = { exhaust_by_policy, exhaust_by_cpuset, exhaust_by_mapping };
	int fd = new_cache();

	stay_on_cpu(LARGE_NODE);
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		fill(fd, "k", 500, VALUE_LEN, 0);
		EXPECT_TRUE(child_is_killed(in_child(ways[i]())));
		EXPECT_EQ(500, stats(fd).keys)
			TH_LOG("way %zu", i);
	}
}

static void use_while_bound(size_t size)
{
	bind_by_policy();
	use_memory(size);
}

TEST(only_the_tenant_on_the_node_that_runs_out_gives)
{
	int far = new_cache(), near = new_tenant(far, "near", "policy=allkeys-lru");
	int64_t wanted;

	stay_on_cpu(LARGE_NODE);
	fill(far, "k", 500, VALUE_LEN, 0);
	stay_on_cpu(SMALL_NODE);
	fill(near, "k", 800, VALUE_LEN, 0);
	wanted = node_bytes(SMALL_NODE, "MemFree:") + 4 * MB;
	EXPECT_TRUE(child_succeeds(in_child(use_while_bound(wanted))));
	wait_until_given(far);
	ksft_print_msg("near kept %ju of 800 keys\n", (uintmax_t)stats(near).keys);
	EXPECT_GT(stats(near).keys, 200);
	EXPECT_EQ(500, stats(far).keys);
}

/* This comes last, because it takes the cpuset controller away from cgroup v2. */
TEST(a_writer_is_not_held_to_a_hardwall)
{
	if (!strstr(read_file("/proc/filesystems"), "cpuset"))
		SKIP(return, "this kernel has no cpusets of cgroup v1");
	rmdir(CGROUPS "/small");
	ASSERT_EQ(0, write_file(CGROUPS "/cgroup.subtree_control", "-cpuset"));
	ASSERT_EQ(0, mkdir(CGROUPS_V1, 0755));
	ASSERT_TRUE(eventually(!mount("cpuset", CGROUPS_V1, "cgroup", 0, "cpuset")));
	write_while_bound(bind_by_hardwall);
}
