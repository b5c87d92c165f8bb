# SPDX-License-Identifier: GPL-2.0-only
"""Collections that several processes change at once, or whose writer is killed."""
import random
from concurrent.futures import ThreadPoolExecutor

from filling import TYPES, add, count, members_of, read_all, remove, scan_name
from guest import MAIN_PORT, PASSWORD, SPARE_PORT, GatewayTest, wait_until
from resp import NIL, Error, as_bytes, transaction

# Long, so that a few dozen elements make a tree.
PADDING = "x" * 300
ROUNDS = 8


def names(prefix, size):
    return [f"{prefix}:{i}{PADDING}".encode() for i in range(size)]


def lines(commands):
    return b"".join(b" ".join(map(as_bytes, command)) + b"\n" for command in commands)


class TwoGateways(GatewayTest):
    def race(self, *batches):
        """Sends each batch of commands several times, all at once, spread over two gateways."""
        def send(client, batch):
            replies = [reply for _ in range(ROUNDS) for reply in client.pipeline(batch)]
            self.assertEqual([reply for reply in replies if isinstance(reply, Error)], [])
            return replies

        clients = [self.connect((MAIN_PORT, SPARE_PORT)[i % 2]) for i in range(len(batches))]
        with ThreadPoolExecutor(len(batches)) as pool:
            return list(pool.map(send, clients, batches))

    def setUp(self):
        super().setUp()
        self.start_spare()

    def test_counters_lose_nothing(self):
        for size in 1, 100:
            self.client.pipeline([["FLUSHALL"], add("hash", "h", names("m", size)),
                                  add("zset", "z", names("m", size))])
            replies = self.race(*[[["HINCRBY", "h", "n", 1], ["ZINCRBY", "z", 1, "n"]] * 20] * 2)
            for turn in 0, 1:
                sums = [[int(reply) for reply in side[turn::2]] for side in replies]
                self.assertEqual(sorted(sums[0] + sums[1]), [*range(1, 40 * ROUNDS + 1)])
                self.assertTrue(sums[0][0] < sums[1][-1] and sums[1][0] < sums[0][-1],
                                "the two did not overlap")

    def check_moves(self, kind, there, back):
        """The 80 elements move between two keys, which each pass from one layout to the other."""
        elements = names("m", 80)
        self.client(*add(kind, "a", elements))
        look = transaction(read_all(kind, "a"), read_all(kind, "b"))
        replies = self.race(there + look, back + look, look, look)
        seen = [reply for side in replies for reply in side if isinstance(reply, list)]
        for first, second in [*seen, self.client.pipeline(look)[-1]]:
            self.assertTrue(sorted(first + second) == sorted(elements))
        self.assertGreater(len({len(first) for first, _ in seen}), 1, "nothing moved")

    def test_lmove_conserves_elements(self):
        self.check_moves("list", [["LMOVE", "a", "b", "LEFT", "RIGHT"]] * 40,
                         [["RPOPLPUSH", "b", "a"]] * 30)

    def test_smove_conserves_elements(self):
        self.check_moves("set", [["SMOVE", "a", "b", name] for name in names("m", 60)],
                         [["SMOVE", "b", "a", name] for name in reversed(names("m", 40))])

    def test_each_element_is_popped_once(self):
        for kind, pop in ("set", "SPOP"), ("zset", "ZPOPMIN"), ("list", "RPOP"):
            elements = names("m", 20 * ROUNDS)
            self.client(*add(kind, kind, elements))
            replies = self.race(*[[[pop, kind, 1]] * 10] * 2)
            self.assertTrue(sorted(reply[0] for side in replies for reply in side)
                            == sorted(elements))

    def test_a_reader_never_sees_half_of_a_change(self):
        fields = names("m", 60)

        def write(value):
            return ["HSET", "h", *[word for field in fields for word in (field, value)]]

        def score(value):
            return ["ZADD", "z", *[word for field in fields for word in (value, field)]]

        self.client.pipeline([write(0), score(0)])
        _, seen = self.race([write(1), score(1), write(2), score(2)],
                            [["HVALS", "h"], ["ZMSCORE", "z", *fields]] * 3)
        self.assertEqual({(len(values), len(set(values))) for values in seen}, {(60, 1)})
        self.assertGreater(len({values[0] for values in seen}), 1, "the two did not overlap")


class Scans(GatewayTest):
    def test_a_scan_sees_every_lasting_member(self):
        for kind in "hash", "set", "zset":
            for lasting_count in 20, 300:
                with self.subTest(kind, lasting=lasting_count):
                    self.check_scan(kind, names("lasting", lasting_count))

    def check_scan(self, kind, lasting):
        """Between its steps, others come and go. With few that last, the layout changes too."""
        chooser, passing = random.Random(1), names("passing", 100)
        self.client.pipeline([["DEL", "k"], add(kind, "k", lasting + passing)])
        cursor, found = 0, set()
        for steps in range(1, 1000):
            cursor, elements = self.client(scan_name(kind), "k", cursor, "COUNT", 25)
            found.update(members_of(kind, elements))
            if cursor == b"0":
                break
            self.client(*(add(kind, "k", chooser.sample(passing, 50)) if steps % 2
                          else remove(kind, "k", *passing)))
        self.assertEqual(cursor, b"0")
        self.assertGreater(steps, 2)
        self.assertEqual(set(lasting) - found, set())
        self.assertEqual(found - set(lasting + passing), set())


class Killing(GatewayTest):
    """A writer adds 200 elements to each collection in one command, and removes them in another."""

    LASTING, PASSING = names("lasting", 200), names("passing", 200)
    KILLS = 3

    def setUp(self):
        super().setUp()
        self.guest.sh("cat >/tmp/script", lines(
            command for kind in TYPES for command in (
                add(kind, kind, self.PASSING), ["INCR", "progress"],
                ["LTRIM", kind, 0, 199] if kind == "list" else remove(kind, kind, *self.PASSING))))
        self.client.pipeline([add(kind, kind, self.LASTING) for kind in TYPES])

    def feed(self, program):
        """Returns the process ID of the program, which gets the script again and again."""
        return int(self.guest.sh(f"(while cat /tmp/script; do :; done) </dev/null 2>/dev/null | "
                                 f"{program} >/dev/null 2>&1 & echo $!"))

    def check_kills(self, start_writer):
        for kill in range(self.KILLS):
            self.client.pipeline([["SET", "progress", 0], ["LTRIM", "list", 0, 199]])
            pid = start_writer()
            wait_until(lambda: int(self.client("GET", "progress")) > kill, "the writer")
            self.guest.end_process(pid, "KILL")
            for kind in TYPES:
                self.check_whole(kind)

    def check_whole(self, kind):
        found = members_of(kind, self.client(*read_all(kind, kind)))
        self.assertTrue(sorted(found) in map(sorted, [self.LASTING, self.LASTING + self.PASSING]))
        self.assertEqual(self.client(*count(kind, kind)), len(found))
        if kind == "zset":
            # It has an index by member too.
            scores = self.client("ZMSCORE", kind, *self.LASTING, *self.PASSING)
            self.assertEqual(scores, [b"1"] * len(found) + [NIL] * (400 - len(found)))

    def test_kvctl(self):
        self.check_kills(lambda: self.feed("kvctl"))

    def test_a_gateway(self):
        def start_writer():
            pid = self.start_spare()
            self.feed(f"redis-cli -s /tmp/spare.sock -a {PASSWORD} --pipe")
            return pid
        self.check_kills(start_writer)
