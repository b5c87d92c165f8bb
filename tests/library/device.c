// SPDX-License-Identifier: GPL-2.0-only
/* Which cache kvcache_open() opens, and what it says when there is none. */
#include <kvcache.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "../selftests/lib/cache.h"
#include "kselftest_harness.h"

/* The test of setuid programs runs this program again, which then only reports. */
__attribute__((constructor)) static void report_if_asked(void)
{
	const char *expected = getenv("EXPECTED_DEVICE");

	if (expected)
		_exit(strcmp(kvcache_default_device(), expected) != 0);
}

static int open_error(const char *path)
{
	struct kvcache *c;
	int err = kvcache_open(&c, path, O_RDWR);

	kvcache_close(c);
	return err;
}

TEST(the_environment_chooses_the_default_cache)
{
	int fd = fresh_cache(""), web = new_tenant(fd, "web", "");
	struct kvcache *c;

	EXPECT_STREQ("/dev/kvcache", kvcache_default_device());
	setenv("KVCACHE_DEVICE", "", 1);
	EXPECT_STREQ("/dev/kvcache", kvcache_default_device());
	setenv("KVCACHE_DEVICE", "/dev/kvcache-web", 1);
	ASSERT_EQ(0, kvcache_open(&c, NULL, O_RDWR));
	EXPECT_EQ(0, kvcache_set(c, "k", 1, "v", 1, 0));
	kvcache_close(c);
	EXPECT_TRUE(exists(web, "k"));
	EXPECT_FALSE(exists(fd, "k"));

	/* A wrong path must not fall back on a cache that other programs share. */
	setenv("KVCACHE_DEVICE", "/dev/kvcache-absent", 1);
	EXPECT_EQ(-ENODEV, open_error(NULL));
	EXPECT_EQ(0, open_error(KVCACHE_DEVICE));
}

static void run_as_nobody(const char *program, const char *expected)
{
	setenv("KVCACHE_DEVICE", "/dev/kvcache-web", 1);
	setenv("EXPECTED_DEVICE", expected, 1);
	become_nobody();
	execl(program, program, NULL);
	die("cannot run %s", program);
}

TEST(a_setuid_program_ignores_the_environment)
{
	/* It ignores LD_LIBRARY_PATH too. */
	ASSERT_EQ(0, system(text("cp /proc/%d/exe /tmp/program && cp -L $LD_LIBRARY_PATH/libkvcache.so.1 /lib",
				 getpid())));
	EXPECT_TRUE(child_succeeds(in_child(run_as_nobody("/tmp/program", "/dev/kvcache-web"))));
	ASSERT_EQ(0, chmod("/tmp/program", 04755));
	EXPECT_TRUE(child_succeeds(in_child(run_as_nobody("/tmp/program", "/dev/kvcache"))));
}

TEST(a_missing_module_is_no_missing_key)
{
	struct stat node;

	ASSERT_EQ(0, stat(KVCACHE_DEVICE, &node));
	ASSERT_EQ(0, mknod("/tmp/left-behind", node.st_mode, node.st_rdev));
	/* Linux keeps major 60 for experiments, so no driver has it. */
	ASSERT_EQ(0, mknod("/tmp/no-driver", node.st_mode, makedev(60, 0)));
	EXPECT_EQ(0, open_error("/tmp/left-behind"));

	ASSERT_EQ(0, unload_module());
	EXPECT_EQ(-ENODEV, open_error(NULL));
	EXPECT_EQ(-ENODEV, open_error("/tmp/left-behind"));
	EXPECT_EQ(-ENODEV, open_error("/tmp/no-driver"));
	EXPECT_EQ(0, load_module(""));
	EXPECT_TRUE(strstr(kvcache_strerror(-ENODEV), "modprobe kvcache"));
	EXPECT_TRUE(strstr(kvcache_open_strerror(-ENODEV), "modprobe kvcache"));
}

TEST_HARNESS_MAIN
