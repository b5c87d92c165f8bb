// SPDX-License-Identifier: GPL-2.0-only
/*
 * Once a change has taken effect for anybody, no reader gets the old value from a copy.
 *
 * A writer on one CPU stores rising serial numbers. Whoever learns that a number is no longer
 * the key's value raises a shared floor: the writer when its call returns, and the others when
 * they read the key through the kernel or get an event. A reader on the other CPU notes the floor
 * before each read, and must get nothing below it.
 */
#include "../selftests/lib/copies.h"
#include "../selftests/lib/cpus.h"
#include "../selftests/lib/harness.h"
#include "../selftests/lib/race.h"
#include "local.h"

#define CHANGES_MIN	40
/* The writer waits for this many reads of a copy before each change, but not for ever. */
#define LOCAL_READS	30UL
#define WAIT_MS		20
#define BATCH_KEYS	200
#define ALL_EVENTS	(KVCACHE_EVENT_LOST - 1)

static struct {
	atomic_ulong stored;	/* the last serial number whose write has returned */
	atomic_ulong floor;
	atomic_ulong found, local;	/* reads that got a value, and those from a copy */
} *shared;

/* The racers are forked, so each has its own of these. */
static struct kvcache *handle;
static int events;
static unsigned long sets_seen;
static void (*end_value)(int fd);
static int64_t ttl_ms;

static void raise_floor(unsigned long floor)
{
	unsigned long old = shared->floor;

	while (old < floor && !atomic_compare_exchange_weak(&shared->floor, &old, floor))
		;
}

static void settle_on_cpu(int cpu)
{
	static int settled_on = -1;

	if (settled_on != cpu)
		stay_on_cpu(cpu);
	settled_on = cpu;
}

static void wait_for_local_reads(void)
{
	unsigned long enough = shared->local + LOCAL_READS;
	int64_t end_ms = now_ms() + WAIT_MS;

	while (shared->local < enough && now_ms() < end_ms)
		;
}

/* Gives the serial number, or 0 if the key is absent. */
static unsigned long read_above_floor(const char *key)
{
	unsigned long floor = shared->floor, serial;

	if (fetch(handle, key) < 0)
		return 0;
	memcpy(&serial, fetched.value, sizeof(serial));
	if (serial < floor)
		die("%s gave %lu from %s, after %lu had taken effect", key, serial,
		    fetched.was_local ? "a copy" : "the kernel", floor);
	shared->found++;
	shared->local += fetched.was_local;
	return serial;
}

static void learn_from_kernel(int fd, const char *key)
{
	unsigned long stored = shared->stored, serial;

	raise_floor(get(fd, key, &serial, sizeof(serial)) < 0 ? stored + 1 : serial);
}

/* The Nth write stores the number N. Any other event means that the last one has gone. */
static void learn_from_events(void)
{
	static uint64_t records[KVCACHE_WATCH_BUF_MIN / sizeof(uint64_t)];
	const struct kvcache_event *event = NULL;
	ssize_t len = read(events, records, sizeof(records));

	while (len > 0 && (event = kvcache_event_next(records, len, event))) {
		require(event->kind != KVCACHE_EVENT_LOST);
		sets_seen += event->kind == KVCACHE_EVENT_SET;
		raise_floor(sets_seen + (event->kind != KVCACHE_EVENT_SET));
	}
}

static void write_key(int fd, unsigned int id)
{
	unsigned long serial = shared->stored + 1;

	settle_on_cpu(0);
	require(!set(fd, "k", &serial, sizeof(serial), ttl_ms));
	shared->stored = serial;
	raise_floor(serial);
	wait_for_local_reads();
	if (end_value) {
		end_value(fd);
		raise_floor(serial + 1);
		/* Gives the reader time to use a copy that it should not have. */
		for (int i = 0; i < 5; i++)
			require(!exists(fd, "k"));
	}
}

/* For every other value, the reader is its own witness, since no third CPU could be as quick. */
static void read_key(int fd, unsigned int id)
{
	settle_on_cpu(1);
	if (shared->stored % 2)
		learn_from_kernel(fd, "k");
	read_above_floor("k");
}

/* It sleeps on the reader's CPU, so an event stops the reader at any point of a read. */
static void witness(int fd, unsigned int id)
{
	settle_on_cpu(1);
	if (is_readable(events, WAIT_MS))
		learn_from_events();
	learn_from_kernel(fd, "k");
}

static void prepare(int fd, const char *watched)
{
	shared = map_shared(sizeof(*shared));
	handle = open_with_copies(O_RDONLY, MB);
	events = watch(fd, watched, ALL_EVENTS, MB);
	require(events >= 0);
}

static void check_reads_were_local(void)
{
	ksft_print_msg("%lu changes; %lu of %lu values came from copies\n", shared->stored,
		       shared->local, shared->found);
	require(shared->local > CHANGES_MIN && shared->local > shared->found / 2);
}

static void race_with(int fd, void (*end)(int fd), int64_t key_ttl_ms)
{
	prepare(fd, "k");
	end_value = end;
	ttl_ms = key_ttl_ms;
	require(race({ write_key, CHANGES_MIN }, { read_key, 1 }, { witness, 1 }));
	check_reads_were_local();
}

TEST(writes)
{
	race_with(fresh_cache(""), NULL, 0);
}

static void delete(int fd)
{
	if (shared->stored % 4 < 2)
		RUN(fd, DEL, KEY("k"));
	else
		delete_prefix(fd, "k");
}

TEST(deletes)
{
	race_with(fresh_cache(""), delete, 0);
}

static void evict(int fd)
{
	require(!configure(fd, "maxmemory=128kb") && !configure(fd, "maxmemory=1mb"));
}

TEST(evictions)
{
	int fd = fresh_cache("policy=volatile-lru");

	ASSERT_EQ(0, set_stamped(fd, "ballast", 200 * KB, 0));
	race_with(fd, evict, HOUR_MS);
}

static void flush(int fd)
{
	RUN(fd, FLUSH, .flags = F(ASYNC));
}

TEST(flushes)
{
	race_with(fresh_cache(""), flush, 0);
}

/*
 * Spins until the key's very deadline, since the reader soon renews its copy anyway, to report
 * its hits. Only KVCACHE_IOC_GET_COPY gives the deadline exactly.
 */
static void let_expire(int fd)
{
	unsigned long serial = 0;
	struct kvcache_get_copy copy = {
		KEY("k"), .buf = address(&serial), .buf_len = sizeof(serial),
	};

	while (call(fd, KVCACHE_IOC_GET_COPY, &copy) >= 0)
		if (copy.index)
			break;
	while (now_ms() * 1000000 < copy.deadline_ns)
		;
}

static void bring_deadline_forward(int fd)
{
	RUN(fd, EXPIRE, KEY("k"), .flags = F(TTL), .time_ms = 1);
	let_expire(fd);
}

TEST(changes_of_deadline)
{
	race_with(fresh_cache("expiry=lazy"), bring_deadline_forward, HOUR_MS);
}

TEST(expiry_that_only_the_clock_shows)
{
	race_with(fresh_cache("expiry=lazy"), let_expire, 5);
}

TEST(expiry_by_the_timer)
{
	race_with(fresh_cache("expiry=timed"), let_expire, 5);
}

static char batch_keys[BATCH_KEYS][8];

static void write_batch(int fd, unsigned int id)
{
	static struct kvcache_result results[BATCH_KEYS];
	static struct kvcache_op ops[BATCH_KEYS];
	unsigned long serial = shared->stored + 1;

	settle_on_cpu(0);
	for (int i = 0; i < BATCH_KEYS; i++)
		ops[i] = OP(SET, KEY(batch_keys[i]), BYTES(&serial, sizeof(serial)));
	require(run_batch(fd, ops, results, BATCH_KEYS, ATOMIC) == BATCH_KEYS);
	shared->stored = serial;
	raise_floor(serial);
	wait_for_local_reads();
}

static void prepare_batches(int fd)
{
	for (int i = 0; i < BATCH_KEYS; i++)
		snprintf(batch_keys[i], sizeof(batch_keys[i]), "b%03d", i);
	prepare(fd, batch_keys[0]);
	write_batch(fd, 0);
}

/*
 * A read of a changed key waits in the kernel for the whole commit, but an event does not. So
 * the reader takes turns: it learns of a batch from its first key's event, or from that key.
 */
static void read_batch(int fd, unsigned int id)
{
	settle_on_cpu(1);
	if (shared->stored % 2)
		learn_from_events();
	else
		raise_floor(read_above_floor(batch_keys[0]));
	raise_floor(read_above_floor(batch_keys[BATCH_KEYS - 1]));
}

TEST(nobody_sees_half_of_a_batch)
{
	prepare_batches(fresh_cache(""));
	ASSERT_TRUE(race({ write_batch, CHANGES_MIN }, { read_batch, 1 }));
	check_reads_were_local();
}

/*
 * A copy from an odd counter could be used after the change had shown. That would take two stalls
 * of the writer within a few instructions, so this looks at the module's replies instead. It asks
 * whenever it finds the counter odd, and counts how often it did.
 */
static void ask_during_change(int fd, unsigned int id)
{
	static atomic_uint *counters;
	static uint32_t index;
	const char *key = batch_keys[BATCH_KEYS - 1];

	settle_on_cpu(1);
	if (!index) {
		counters = counters ?: map_counters(fd);
		index = get_copy(fd, key).index;
	}
	shared->local++;
	if (index && counters[index] % 2) {
		require(get_copy(fd, key).counter % 2 == 0);
		shared->found++;
	}
}

TEST(no_copy_is_allowed_while_its_key_changes)
{
	int64_t end_ms = now_ms() + PATIENCE_MS;

	prepare_batches(fresh_cache(""));
	while (shared->found < 10 && now_ms() < end_ms)
		require(race({ write_batch, CHANGES_MIN }, { ask_during_change, 1 }));
	EXPECT_GE(atomic_load(&shared->found), 10);
}
