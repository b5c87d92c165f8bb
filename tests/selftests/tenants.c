// SPDX-License-Identifier: GPL-2.0-only
/* Named caches. */
#include <sys/stat.h>

#include "lib/harness.h"

TEST(a_tenant_has_its_own_keys_settings_and_statistics)
{
	int fd = fresh_cache("hz=50");
	int tenant = new_tenant(fd, "web", "maxmemory=4mb policy=allkeys-lru");

	put(fd, "k", "default");
	EXPECT_FALSE(exists(tenant, "k"));
	put(tenant, "k", "tenant");
	put(tenant, "other", "tenant");
	EXPECT_STREQ("default", value_of(fd, "k"));
	EXPECT_STREQ("10", setting(tenant, "hz"));
	EXPECT_EQ(4 * MB, read_number(SYSFS "-web/settings/maxmemory"));
	ASSERT_EQ(0, configure(tenant, "policy=volatile-ttl"));
	EXPECT_STREQ("noeviction", read_file(PARAMETERS "/policy"));
	EXPECT_EQ(1, read_number(SYSFS "/stats/keys"));
	EXPECT_EQ(2, read_number(SYSFS "-web/stats/keys"));
	take_lease(fd, "leased", 0);
	take_lease(tenant, "leased", 0);
	RUN(fd, FLUSH);
	EXPECT_STREQ("tenant", value_of(tenant, "k"));
}

TEST(a_tenant_evicts_only_its_own_keys)
{
	int fd = fresh_cache("maxmemory=1mb policy=allkeys-lru");
	int quiet = new_tenant(fd, "quiet", "maxmemory=1mb policy=allkeys-lru");
	int noisy = new_tenant(fd, "noisy", "maxmemory=1mb policy=allkeys-lru");

	fill(fd, "k", 150, 5000, 0);
	fill(quiet, "k", 150, 5000, 0);
	fill(noisy, "k", 600, 5000, 0);
	EXPECT_GT(stats(noisy).evicted_keys, 300);
	EXPECT_EQ(150, read_keys(quiet, "k", 150));
	EXPECT_EQ(150, read_keys(fd, "k", 150));
}

TEST(an_open_tenant_cannot_be_destroyed)
{
	int fd = fresh_cache("");
	int tenant = new_tenant(fd, "t", "");
	int events = watch(tenant, "", KVCACHE_EVENT_SET, 0);

	fill(tenant, "k", 100, 100, HOUR_MS);
	EXPECT_EQ(-EEXIST, create_cache(fd, "t", ""));
	EXPECT_EQ(-EBUSY, destroy_cache(fd, "t"));
	EXPECT_EQ(100, read_keys(tenant, "k", 100));
	close(tenant);
	EXPECT_EQ(-EBUSY, destroy_cache(fd, "t"));
	close(events);
	EXPECT_EQ(0, destroy_cache(fd, "t"));
	EXPECT_EQ(-ENODEV, destroy_cache(fd, "t"));
	EXPECT_EQ(-1, access(DEVICE "-t", F_OK));
	EXPECT_EQ(-1, access(SYSFS "-t", F_OK));
	EXPECT_EQ(0, stats(new_tenant(fd, "t", "")).keys);
}

TEST(names_are_checked)
{
	static const char *const bad[] = { "", "a/b", "../x", "a b", "a\n", "a!b", "%s", "\xe9" };
	const char *longest = "Az09_-.abcdefghijklmnopqrstuvwxy";
	struct kvcache_config config = {};
	int fd = fresh_cache("");

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-EINVAL, create_cache(fd, bad[i], ""))
			TH_LOG("name %zu", i);
	}
	ASSERT_EQ(KVCACHE_NAME_MAX, strlen(longest));
	EXPECT_EQ(0, stats(new_tenant(fd, longest, "")).keys);
	EXPECT_EQ(-ENAMETOOLONG, create_cache(fd, text("%sz", longest), ""));
	memset(config.name, 'a', sizeof(config.name));
	EXPECT_EQ(-ENAMETOOLONG, call(fd, KVCACHE_IOC_CREATE, &config));
	EXPECT_EQ(-ENAMETOOLONG, call(fd, KVCACHE_IOC_DESTROY, &config));
	EXPECT_EQ(-EINVAL, destroy_cache(fd, ""));
}

TEST(a_bad_request_creates_and_destroys_nothing)
{
	struct kvcache_config config;
	int fd = fresh_cache("");
	int tenant = new_tenant(fd, "a", "");

	config = config_of("b", "hz=5 maxmemory=1.5gb");
	EXPECT_EQ(-EINVAL, call(fd, KVCACHE_IOC_CREATE, &config));
	EXPECT_EQ(1, config.bad_index);
	EXPECT_STREQ("argument must be a memory value", config.cause);
	EXPECT_EQ(-ENOENT, create_cache(fd, "b", "colour=red"));
	EXPECT_EQ(-ENOTTY, create_cache(tenant, "b", ""));
	EXPECT_EQ(-ENOTTY, destroy_cache(tenant, "a"));
	EXPECT_EQ(-1, access(DEVICE "-b", F_OK));
	close(tenant);
	config = config_of("a", "hz=5");
	EXPECT_EQ(-EINVAL, call(fd, KVCACHE_IOC_DESTROY, &config));
	EXPECT_EQ(0, access(DEVICE "-a", F_OK));
}

TEST(the_node_is_the_access_control)
{
	int fd = fresh_cache("");
	struct stat node;

	put(new_tenant(fd, "t", ""), "k", "v");
	ASSERT_EQ(0, stat(DEVICE "-t", &node));
	EXPECT_EQ(S_IFCHR | 0600, node.st_mode);
	ASSERT_EQ(0, chown(DEVICE "-t", 0, NOBODY) | chmod(DEVICE "-t", 0640));
	become_nobody();
	EXPECT_EQ(-1, open(DEVICE, O_RDONLY));
	EXPECT_EQ(-1, open(DEVICE "-t", O_RDWR));
	EXPECT_STREQ("v", value_of(open_cache(DEVICE "-t", O_RDONLY), "k"));
}

#define NODE_COPY "/dev/left-over"

/* Makes a node as a container's runtime would, and checks that it opens the tenant. */
static void create_tenant_and_copy_node(int fd, const char *name)
{
	int tenant = new_tenant(fd, name, ""), copy;
	struct stat node;

	put(tenant, "k", name);
	require(!fstat(tenant, &node) && !mknod(NODE_COPY, node.st_mode, node.st_rdev));
	copy = open_cache(NODE_COPY, O_RDWR);
	require(!strcmp(value_of(copy, "k"), name));
	require(!close(copy) && !close(tenant));
}

static bool node_copy_is_dead(void)
{
	return open(NODE_COPY, O_RDWR) < 0 && errno == ENODEV;
}

TEST(a_node_left_from_a_destroyed_tenant_opens_no_cache)
{
	/* The soak goes past the 256 minor numbers that misc devices once had. */
	int rounds = getenv("KVCACHE_SOAK") ? 300 : 3;
	int fd = fresh_cache("");

	create_tenant_and_copy_node(fd, "t");
	EXPECT_EQ(0, destroy_cache(fd, "t"));
	EXPECT_TRUE(node_copy_is_dead());
	for (int i = 0; i < rounds; i++) {
		close(new_tenant(fd, "t", ""));
		EXPECT_TRUE(node_copy_is_dead());
		ASSERT_EQ(0, destroy_cache(fd, "t"));
	}
	EXPECT_EQ(0, unlink(NODE_COPY));
}

TEST(a_node_left_from_before_a_reload_opens_no_cache)
{
	int fd = fresh_cache("");

	create_tenant_and_copy_node(fd, "t");
	close(fd);
	reload_module("");
	ASSERT_EQ(0, create_cache(fresh_cache(""), "t", ""));
	EXPECT_TRUE(node_copy_is_dead());
	EXPECT_EQ(0, unlink(NODE_COPY));
}

/* The caches stay, for the module's exit to remove. */
TEST(the_number_of_tenants_is_limited)
{
	int fd = fresh_cache("");

	for (unsigned int i = 0; i < KVCACHE_CACHES_MAX; i++)
		ASSERT_EQ(0, set(new_tenant(fd, text("t%u", i), ""), "k", "v", 1, HOUR_MS));
	EXPECT_EQ(-EUSERS, create_cache(fd, "one-more", ""));
}
