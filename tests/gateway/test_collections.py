# SPDX-License-Identifier: GPL-2.0-only
"""Collections as keys of a cache, their limits, and faults that other caches have had."""
import itertools

from filling import TYPES, add, count, fill, members_of, read_all, remove
from guest import PASSWORD, SOCKET, SPARE_PORT, GatewayTest, shell_wait, wait_until
from resp import NIL, NIL_ARRAY, PONG, Error, Scalar, transaction

# One packed node, and a tree.
SIZES = [3, 700]
WRONGTYPE = Error("WRONGTYPE Operation against a key holding the wrong kind of value")

# Each takes the only element, "m" with the score 1, out of the key "k".
LAST_REMOVALS = {
    "hash": ["HDEL k m"],
    "set": ["SREM k m", "SPOP k", "SPOP k 1", "SPOP k 5", "SMOVE k other m", "SDIFFSTORE k k k",
            "SINTERSTORE k k absent", "SUNIONSTORE k absent"],
    "zset": ["ZREM k m", "ZPOPMIN k", "ZPOPMAX k 5", "ZMPOP 1 k MIN", "ZREMRANGEBYRANK k 0 -1",
             "ZREMRANGEBYSCORE k 1 1", "ZREMRANGEBYLEX k - +", "ZDIFFSTORE k 2 k k",
             "ZINTERSTORE k 2 k absent", "ZUNIONSTORE k 1 absent", "ZRANGESTORE k k 1 2"],
    "list": ["LPOP k", "RPOP k", "LPOP k 5", "LMPOP 1 k RIGHT", "LREM k 0 m", "LTRIM k 1 0",
             "LMOVE k other LEFT LEFT", "RPOPLPUSH k other"],
}
# Each takes one of several elements.
SINGLE_REMOVALS = {"hash": ["HDEL k m:1"], "set": ["SREM k m:1", "SPOP k"],
                   "zset": ["ZPOPMAX k", "ZREMRANGEBYRANK k 0 0"],
                   "list": ["LREM k 0 m:1", "LTRIM k 1 -1"]}


class CollectionTest(GatewayTest):
    def check_each_type_and_size(self, check):
        """Calls check(kind, size) with only such a collection in the cache, at the key "k"."""
        for kind in TYPES:
            for size in SIZES:
                with self.subTest(kind, size=size):
                    self.client.pipeline([["CONFIG", "SET", "maxmemory", 0], ["FLUSHALL"],
                                          ["CONFIG", "RESETSTAT"], fill(kind, "k", size)])
                    check(kind, size)

    def statistic(self, name):
        return int(self.client.info()[name])


class Scenarios(CollectionTest):
    def test_an_empty_collection_goes_with_its_ttl(self):
        for kind, removals in LAST_REMOVALS.items():
            for removal in removals:
                with self.subTest(removal):
                    replies = self.client.pipeline([
                        ["FLUSHALL"], add(kind, "k", ["m"]), ["EXPIRE", "k", 1000], removal.split(),
                        ["EXISTS", "k"], add(kind, "k", ["m"]), ["TTL", "k"]])
                    self.assertEqual(replies[1:3] + replies[4:], [1, 1, 0, 1, -1])

    def test_a_rotation_keeps_the_only_element_and_the_ttl(self):
        self.client.pipeline([["RPUSH", "k", "m"], ["EXPIREAT", "k", 4_000_000_000]])
        ends = itertools.product(["LEFT", "RIGHT"], repeat=2)
        for rotation in [["RPOPLPUSH", "k", "k"], *[["LMOVE", "k", "k", *pair] for pair in ends]]:
            self.assertEqual(
                self.client.pipeline([rotation, ["LRANGE", "k", 0, -1], ["EXPIRETIME", "k"]]),
                [b"m", [b"m"], 4_000_000_000])

    def test_scores_are_exact_and_short(self):
        resp3 = self.connect()
        resp3("HELLO", 3)
        for size in SIZES:
            self.client(*fill("zset", "k", size))
            for score in b"1700000000123", b"1700000000.123456", b"0.1", b"inf", b"-inf":
                self.client("ZADD", "k", score, "m")
                self.assertEqual([self.client("ZSCORE", "k", "m"), resp3("ZSCORE", "k", "m")],
                                 [score, Scalar(b"," + score)])
                self.assertEqual(self.client("ZRANGEBYSCORE", "k", score, score, "WITHSCORES"),
                                 [b"m", score])

    def test_a_vast_count_is_refused(self):
        self.client.pipeline([fill(kind, kind, 3) for kind in TYPES])
        for command in ["SRANDMEMBER set %d", "HRANDFIELD hash %d", "HRANDFIELD hash %d WITHVALUES",
                        "ZRANDMEMBER zset %d", "ZRANDMEMBER zset %d WITHSCORES"]:
            with self.subTest(command):
                self.assertIsInstance(self.client(*(command % -10**18).split()), Error)
                self.assertIn(len(self.client(*(command % 10**18).split())), (3, 6))

    def test_a_vast_index_is_out_of_range(self):
        self.client("RPUSH", "k", "a", "b")
        for index in 2**32, 2**63 - 1, -2**63:
            self.assertEqual(self.client("LSET", "k", index, "x"), Error("ERR index out of range"))

    def test_a_small_hash_or_set_keeps_the_order_of_adding(self):
        names = [b"name:%d" % (i * 37 % 128) for i in range(128)]
        self.client.pipeline([add("hash", "h", names), add("set", "s", names)])
        self.assertEqual([self.client("HKEYS", "h"), self.client("SMEMBERS", "s")], [names] * 2)

    def test_random_choices_reach_every_member(self):
        self.client.pipeline([add(kind, kind, "abcde") for kind in TYPES])
        pop = [["COPY", "set", "copy", "REPLACE"], ["SPOP", "copy"]]
        for commands in [pop, *[[[name, key, *more]] for more in ([], [1], [-1]) for name, key in (
                ("SRANDMEMBER", "set"), ("HRANDFIELD", "hash"), ("ZRANDMEMBER", "zset"))]]:
            # 100 fair draws miss one of five with a chance of 1e-9.
            draws = self.client.pipeline(commands * 100)[len(commands) - 1::len(commands)]
            self.assertEqual(len(set(map(repr, draws))), 5, commands)


class OneKey(CollectionTest):
    serials = itertools.count()

    def test_it_keeps_its_ttl_through_changes_and_expires_whole(self):
        def check(kind, size):
            self.client.pipeline([["EXPIREAT", "k", 4_000_000_000], fill(kind, "k", 400, "more"),
                                  remove(kind, "k", "more:0")])
            self.assertEqual(self.client("EXPIRETIME", "k"), 4_000_000_000)
            self.assertRegex(self.client.info("keyspace")["db0"], "^keys=1,expires=1,")
            self.client("PEXPIRE", "k", 1)
            wait_until(lambda: self.client("DBSIZE") == 0, "the expiry")
            self.assertEqual(self.statistic("expired_keys"), 1)
            self.client(*add(kind, "k", ["m"]))
            self.assertEqual(self.client(*count(kind, "k")), 1)
        self.check_each_type_and_size(check)

    def test_it_is_evicted_whole(self):
        self.client("CONFIG", "SET", "maxmemory", "2mb", "maxmemory-policy", "allkeys-lru")
        keys = [(kind, f"{kind}:{i}") for i in range(12) for kind in TYPES]
        added = self.client.pipeline([fill(kind, key, 80, "x" * 1000) for kind, key in keys])
        self.assertEqual(added, [80] * len(keys))
        counts = self.client.pipeline([count(kind, key) for kind, key in keys])
        self.assertEqual(set(counts), {0, 80})
        self.assertEqual(self.statistic("evicted_keys"), counts.count(0))
        self.assertLessEqual(self.statistic("used_memory"), 2 << 20)

    def test_the_eviction_policy_sees_its_reads(self):
        self.client("CONFIG", "SET", "maxmemory-policy", "allkeys-lfu", "lfu-log-factor", 0)
        self.addCleanup(self.client, "CONFIG", "SET", "lfu-log-factor", 10)

        def check(kind, size):
            before = self.client("OBJECT", "FREQ", "k")
            self.client.pipeline([count(kind, "k")] * 10)
            self.assertGreater(self.client("OBJECT", "FREQ", "k"), before + 5)
        self.check_each_type_and_size(check)

    def test_a_command_is_one_hit_or_miss(self):
        def check(kind, size):
            self.client.pipeline([read_all(kind, key) for key in ("k", "k", "absent")])
            self.assertEqual([self.statistic("keyspace_hits"), self.statistic("keyspace_misses")],
                             [2, 1])
        self.check_each_type_and_size(check)

    def test_it_cannot_grow_past_the_cap(self):
        def check(kind, size):
            self.client("CONFIG", "SET", "maxmemory", "1mb")
            replies = self.client.pipeline([fill(kind, "k", 10, f"{i:x>10000}") for i in range(12)])
            self.assertError(replies[-1], "OOM command not allowed")
            stored = sum(not isinstance(reply, Error) for reply in replies)
            self.assertGreater(stored, 0)
            self.assertEqual(self.client(*count(kind, "k")), size + 10 * stored)
            self.assertLessEqual(self.statistic("used_memory"), 1 << 20)
        self.check_each_type_and_size(check)

    def fill_cache(self):
        self.client("CONFIG", "SET", "maxmemory", "2mb")
        for size, keys in (200_000, 12), (5000, 60), (100, 200):
            while not isinstance(self.client.pipeline([
                    ["SETRANGE", f"filler:{next(self.serials)}", size, "x"]
                    for _ in range(keys)])[-1], Error):
                pass

    def test_removal_works_in_a_full_cache(self):
        def check(kind, size):
            self.fill_cache()
            for removal in SINGLE_REMOVALS[kind]:
                size -= 1
                reply = self.client(*removal.split())
                self.assertEqual(self.client(*count(kind, "k")), size, reply)
            left = members_of(kind, self.client(*read_all(kind, "k")))
            replies = self.client.pipeline([remove(kind, "k", *left[first:first + 200])
                                            for first in range(0, size, 200)])
            self.assertEqual(self.client("EXISTS", "k"), 0, replies)
        self.check_each_type_and_size(check)

    def test_above_a_lowered_cap_only_the_whole_collection_can_go(self):
        """A change builds new pages before it frees the old, and the cap allows none."""
        self.client.pipeline([fill("set", "k", 3), ["CONFIG", "SET", "maxmemory", 1]])
        refusal, *rest = self.client.pipeline([
            ["SREM", "k", "m:0"], ["SREM", "k", "m:0", "m:1", "m:2"], ["EXISTS", "k"]])
        self.assertRegex(str(refusal), "OOM ")
        self.assertEqual(rest, [3, 0])

    def test_a_change_is_one_event(self):
        pid = self.guest.sh("kvctl watch </dev/null >/tmp/events 2>&1 & echo $!")
        self.addCleanup(self.guest.end_process, int(pid))
        self.guest.sh(shell_wait("kvctl SET ready 1 >/dev/null; grep -q ready /tmp/events"))
        for kind in TYPES:
            self.client.pipeline([
                add(kind, kind, ["m"]), remove(kind, kind, "m"), remove(kind, kind, "m"),
                fill(kind, kind, 1000), count(kind, kind), ["GET", kind], remove(kind, kind, "m:0"),
                ["DEL", kind]])
        self.client("SET", "end", 1)
        self.guest.sh(shell_wait("grep -q end /tmp/events"))
        self.assertEqual(self.guest.sh("grep -v ready /tmp/events").splitlines()[:-1], [
            f'{event} "{kind}"' for kind in TYPES
            for event in ("set", "deleted", "set", "set", "deleted")])

    def test_watch_sees_a_change_to_any_element(self):
        rival = self.connect()

        def commits_after(*command):
            self.client("WATCH", "k")
            rival(*command)
            return self.client.pipeline(transaction(["SET", "done", 1]))[-1] != NIL_ARRAY

        def check(kind, size):
            self.assertFalse(commits_after(*add(kind, "k", ["new"])))
            self.assertFalse(commits_after(*remove(kind, "k", "m:0")))
            self.assertTrue(commits_after(*count(kind, "k")))
            self.assertTrue(commits_after(*(["LREM", "k", 0, "none"] if kind == "list"
                                            else remove(kind, "k", "none"))))
        self.check_each_type_and_size(check)

    def test_memory_usage_follows_the_elements(self):
        def check(kind, size):
            before = self.client("MEMORY", "USAGE", "k")
            prefix = "x" * 1000
            self.client(*fill(kind, "k", 200, prefix))
            self.assertIn(self.client("MEMORY", "USAGE", "k") - before, range(200_000, 1_000_000))
            self.client(*(["RPOP", "k", 200] if kind == "list"
                          else remove(kind, "k", *[f"{prefix}:{i}" for i in range(200)])))
            self.assertLess(self.client("MEMORY", "USAGE", "k"), 2 * before + 8192)
        self.check_each_type_and_size(check)

    def test_no_command_on_strings_gives_or_changes_its_bytes(self):
        def check(kind, size):
            for command in ["GET k", "GETDEL k", "GETEX k EX 1000", "GETRANGE k 0 -1", "STRLEN k",
                            "SET k v GET", "SET k v IFEQ v", "APPEND k v", "SETRANGE k 0 v",
                            "INCR k", "INCRBYEX k 1 EX 1000", "GETVERSION k", "GETLEASE k WAIT 1"]:
                self.assertEqual(self.client(*command.split()), WRONGTYPE, command)
            self.assertEqual(self.client.pipeline([["MGET", "k"], ["TTL", "k"], count(kind, "k")]),
                             [[NIL], -1, size])
        self.check_each_type_and_size(check)


class Limits(CollectionTest):
    def test_a_collection_holds_40_mib(self):
        def add_mib(kind, mib):
            """The guest makes the element, which spares sending it there."""
            words = {"hash": "HSET k f", "list": "RPUSH k"}
            return self.guest.sh(f"dd if=/dev/zero bs=1k count={int(mib * 1024)} 2>/dev/null | "
                                 f"REDISCLI_AUTH={PASSWORD} redis-cli -s {SOCKET} -x {words[kind]}")

        for kind in "hash", "list":
            self.client.pipeline([["FLUSHALL"], fill(kind, "k", 3), ["WATCH", "k"]])
            self.assertIn("40 MiB", add_mib(kind, 40))
            self.assertEqual(self.client.pipeline(transaction(count(kind, "k")))[-1], [3])
        self.assertEqual([add_mib("list", 20), add_mib("list", 19.9)], ["4\n", "5\n"])
        self.assertError(self.client("RPUSH", "k", "fits", bytes(200_000)), "40 MiB")
        self.assertError(self.client("LSET", "k", 0, bytes(200_000)), "40 MiB")
        self.client("RPUSH", "other", bytes(200_000))
        self.assertError(self.client("LMOVE", "other", "k", "LEFT", "LEFT"), "40 MiB")
        self.assertEqual(self.client.pipeline([["LLEN", "other"], ["RPUSH", "k", "fits"]]), [1, 6])

    def test_a_list_of_over_half_the_limit_can_be_rotated(self):
        self.client("RPUSH", "k", "first", bytes(21 << 20))
        rotate = "return #redis.call('RPOPLPUSH', KEYS[1], KEYS[1])"
        self.assertEqual(self.client.pipeline([["EVAL", rotate, 1, "k"], ["RPOP", "k"]]),
                         [21 << 20, b"first"])

    def test_picking_fields_does_not_read_their_values(self):
        self.client("HSET", "k", "f", bytes(1 << 20))
        self.assertEqual(self.client("HRANDFIELD", "k", -5000), [b"f"] * 5000)

    def test_memory_goes_back_to_the_host(self):
        for _ in range(12):
            self.client(*add("list", "k", [bytes(2000)] * 1000))
        pid = self.start_spare()
        client = self.connect(SPARE_PORT)
        before_kb = self.guest.resident_kb(pid)
        for _ in range(3):
            self.assertEqual(client("LPOS", "k", "absent"), NIL)
            self.assertLess(self.guest.resident_kb(pid) - before_kb, 4096)

    def test_a_long_key_is_refused(self):
        for kind in TYPES:
            self.assertEqual(self.client(*add(kind, "k" * 4097, ["m"])),
                             Error("ERR key is longer than 4096 bytes"))
        self.assertEqual(self.client("DBSIZE"), 0)

    def test_a_command_names_20000_keys_at_most(self):
        self.client("SADD", 0, "m")
        self.assertError(self.client("SUNIONSTORE", "k", *range(20000)), "20000 keys")
        self.assertEqual(self.client("EXISTS", "k"), 0)

    def test_what_is_not_offered_says_so(self):
        for cause, commands in {
            "block": ["BLPOP k 0", "BRPOP k 0", "BLMOVE k j LEFT LEFT 0", "BRPOPLPUSH k j 0",
                      "BLMPOP 0 1 k LEFT", "BZPOPMIN k 0", "BZPOPMAX k 0", "BZMPOP 0 1 k MIN"],
            "stream": ["XADD k * f v", "XREAD STREAMS k 0", "XRANGE k - +", "XLEN k"],
            "pub/sub": ["SUBSCRIBE c", "PUBLISH c m"],
            "TTL": ["HEXPIRE k 9 FIELDS 1 f", "HPEXPIREAT k 9 FIELDS 1 f", "HTTL k FIELDS 1 f",
                    "HPERSIST k FIELDS 1 f", "HGETEX k FIELDS 1 f", "HSETEX k FIELDS 1 f v"],
        }.items():
            for command in commands:
                with self.subTest(command):
                    reply = self.client(*command.split())
                    self.assertError(reply, "kvcache")
                    self.assertError(reply, cause)
        self.assertEqual(self.client.pipeline([["PING"], ["DBSIZE"]]), [PONG, 0])
