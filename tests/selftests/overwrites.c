// SPDX-License-Identifier: GPL-2.0-only
/* A cache that cannot evict uses the room under its cap for overwrites, and no more. */
#include "lib/harness.h"
#include "lib/writes.h"

static int full_cache_with(const char *key, size_t len)
{
	int fd = scaled_cache("maxmemory=8mb");

	require(!set_stamped(fd, key, len, 0));
	fill_to_cap(fd, "k", scaled(3000), 0);
	return fd;
}

TEST(an_overwrite_is_taken_if_the_old_and_new_value_fit_under_the_cap)
{
	int fd = full_cache_with("big", scaled(200 * KB));

	ASSERT_GT(scaled(8 * MB) - stats(fd).used_memory, scaled(170 * KB));
	ASSERT_EQ(0, set_stamped(fd, "big", scaled(150 * KB), 0));
	EXPECT_EQ(0, set_stamped(fd, "big", scaled(150 * KB), 0));
	EXPECT_EQ(scaled(150 * KB), get_stamped(fd, "big"));
	EXPECT_LE(stats(fd).used_memory_peak, scaled(8 * MB));
}

TEST(an_overwrite_is_refused_if_they_do_not)
{
	int fd = full_cache_with("big", scaled(MB));

	EXPECT_EQ(-ENOSPC, set_stamped(fd, "big", scaled(MB) / 2, 0));
	EXPECT_EQ(scaled(MB), get_stamped(fd, "big"));
	EXPECT_LE(stats(fd).used_memory_peak, scaled(8 * MB));
}

/* Gives the keys their first TTL, in order, until one is refused. Gives that key's number. */
static unsigned int give_ttls(int fd, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		const char *key = key_of("k", i);
		int status = run(fd, GIVE_TTL(key)).status;

		if (status == -ENOSPC)
			return i;
		require(!status);
	}
	die("all %u keys of a full cache got a TTL", count);
}

TEST(an_overwrite_of_the_same_size_works_after_ttls_have_taken_all_that_they_may)
{
	for (int len = scaled(20); len <= scaled(100); len += scaled(80)) {
		int fd = scaled_cache("maxmemory=512kb");
		unsigned int count = fill_to_cap(fd, "k", len, 0), granted = give_ttls(fd, count);

		ASSERT_GE(granted, 50);
		for (unsigned int i = 0; i < 50; i++) {
			ASSERT_EQ(0, set_stamped(fd, key_of("k", count - 1 - i), len, 0));
			ASSERT_EQ(0, set_stamped(fd, key_of("k", i), len, HOUR_MS));
		}
		EXPECT_EQ(count, stats(fd).keys);
		EXPECT_LE(stats(fd).used_memory_peak, scaled(512 * KB));
	}
}

TEST(overwrites_of_copies_leave_room_for_other_overwrites)
{
	int fd = scaled_cache("maxmemory=2mb");
	unsigned int taken = 0;

	ASSERT_EQ(0, set_stamped(fd, "source", scaled(100 * KB), 0));
	for (unsigned int i = 0; i < 20; i++)
		ASSERT_EQ(0, RUN(fd, COPY, KEY("source"), OPERAND(key_of("copy", i))).status);
	fill_to_cap(fd, "k", 3000, 0);
	while (taken < 20 && !set_stamped(fd, key_of("copy", taken), scaled(8 * KB), 0))
		taken++;
	EXPECT_LT(taken, 20);
	EXPECT_EQ(0, set_stamped(fd, "k:1", 3000, 0));
	EXPECT_EQ(0, RUN(fd, RENAME, KEY("k:2"), OPERAND("r:2")).status);
}
