# SPDX-License-Identifier: GPL-2.0-only
"""MULTI, WATCH, versions and leases, with kvctl as a rival that goes straight to the kernel."""
import time

from guest import SOCKET, PASSWORD, GatewayTest, wait_until
from resp import NIL, NIL_ARRAY, OK, PONG, encode


def transaction(*commands):
    return [["MULTI"], *commands, ["EXEC"]]


class Transactions(GatewayTest):
    def commit(self):
        return self.client.pipeline(transaction(["SET", "done", 1]))[-1]

    def test_watch_sees_a_direct_user(self):
        for change in ["SET k 1", "DEL k", "PEXPIRE k 100000", "RENAME k j", "FLUSHALL",
                       "SET absent 1"]:
            with self.subTest(change):
                self.client.pipeline([["SET", "k", 1], ["WATCH", "k", "absent"]])
                self.guest.sh("kvctl " + change)
                self.assertEqual(self.commit(), NIL_ARRAY)
                self.assertEqual(self.client("GET", "done"), NIL)

    def test_watch_lets_other_changes_pass(self):
        self.client.pipeline([["SET", "k", 1, "EX", 1000], ["WATCH", "k", "absent"]])
        self.guest.sh("kvctl GET k && kvctl SET other 1 && kvctl SET k 2 NX")
        self.assertEqual(self.commit(), [OK])

    def test_watch_sees_expiry(self):
        self.client.pipeline([["SET", "k", 1, "PX", 500], ["WATCH", "k"]])
        time.sleep(0.6)
        self.assertEqual(self.commit(), NIL_ARRAY)

    def test_watch_sees_a_passing_value_that_the_client_read(self):
        self.client("WATCH", "k")
        self.guest.sh("kvctl SET k 1")
        self.assertEqual(self.client("GET", "k"), b"1")
        self.guest.sh("kvctl DEL k")
        self.assertEqual(self.commit(), NIL_ARRAY)

    def test_a_refused_watch_fails_the_transaction(self):
        self.assertError(self.client("WATCH", *range(1025)), "more than 1024 watched keys")
        self.assertEqual(self.commit(), NIL_ARRAY)
        self.assertEqual(self.client("WATCH", *range(1024)), OK)
        self.assertError(self.client("SELECT", 1), "cannot span databases")
        self.assertEqual(self.client("SELECT", 0), OK)
        self.assertEqual(self.commit(), [OK])

    def test_neither_side_sees_half_of_the_other(self):
        rounds = 1000
        self.client("MSET", "a", 0, "b", 0)
        script = b"MULTI\nINCR a\nINCR b\nEXEC\nMGET a b\n" * rounds
        finish = self.guest.begin(
            "cat >/tmp/script; kvctl </tmp/script >/tmp/seen; kvctl SET ended 1; cat /tmp/seen",
            script)
        ours = 0
        while self.client("GET", "ended") == NIL:
            step = transaction(["INCR", "a"], ["INCR", "b"]) + [["MGET", "a", "b"]]
            for reply in self.client.pipeline(step * 50):
                if isinstance(reply, list):
                    self.assertEqual(reply[0], reply[1])
            ours += 50
        seen = [line for line in finish()[1].split() if line.isdigit()]
        self.assertEqual(seen[0::2], seen[1::2])
        self.assertGreater(int(seen[-1]) - int(seen[0]), rounds, "the two did not overlap")
        self.assertEqual(self.client("GET", "a"), b"%d" % (rounds + ours))

    def test_incrbyfloat_loses_no_update(self):
        self.guest.sh(
            "yes INCRBYFLOAT f 0.5 | head -n 2000 >/tmp/script; { kvctl </tmp/script & "
            f"kvctl </tmp/script & REDISCLI_AUTH={PASSWORD} redis-cli -s {SOCKET} --pipe "
            "</tmp/script; wait; } >/dev/null")
        self.assertEqual(self.client("GET", "f"), b"3000")

    def test_compare_and_swap(self):
        self.client("SET", "k", "a")
        _, first = self.client("GETVERSION", "k")
        self.assertEqual(self.client("SET", "k", "a", "IFVERSION", first), OK)
        self.assertEqual(self.client("SET", "k", "b", "IFVERSION", first), NIL)
        self.assertEqual(self.client("DELEX", "k", "IFVERSION", first), 0)
        value, second = self.client("GETVERSION", "k")
        self.assertEqual(value, b"a")
        self.assertEqual(self.client("DELEX", "k", "IFVERSION", second), 1)


class Leases(GatewayTest):
    def take(self, client, *options):
        value, token = client("GETLEASE", "k", *options)
        self.assertEqual(value, NIL)
        return token

    def waiter(self):
        client = self.connect()
        client.send(encode("GETLEASE", "k") + encode("PING"))
        self.assertTrue(client.is_silent(0.1))
        return client

    def test_waiters_get_the_value_and_hold_up_nobody(self):
        token = self.take(self.client)
        waiters = [self.waiter() for _ in range(3)]
        self.assertEqual(self.take(self.client), token)
        self.assertError(self.connect()("GETLEASE", "k", "WAIT", 30), "TIMEOUT")
        self.assertEqual(self.client("FILL", "k", token, "v", "EX", 100), 1)
        for client in waiters:
            self.assertEqual([client.read(), client.read()], [[b"v", b"0"], PONG])
        self.assertIn(self.client("TTL", "k"), range(40, 101))

    def test_one_waiter_succeeds_a_holder_that_disconnects(self):
        self.take(self.client)
        waiters = [self.waiter() for _ in range(3)]
        self.client.close()
        wait_until(lambda: not all(client.is_silent(0) for client in waiters), "a successor")
        self.assertEqual(sum(not client.is_silent(0.1) for client in waiters), 1)

    def test_a_waiter_succeeds_a_holder_that_gives_up(self):
        token = self.take(self.client)
        waiter = self.waiter()
        self.assertEqual(self.client("UNLEASE", "k", token), 1)
        self.assertEqual(waiter.read()[0], NIL)

    def test_a_late_fill_is_refused(self):
        late = self.take(self.client, "HOLD", 50)
        successor = self.connect()
        token = self.take(successor)
        self.assertEqual(self.client("FILL", "k", late, "v"), 0)
        self.guest.sh("kvctl DEL k")
        self.assertEqual(successor("FILL", "k", token, "v"), 0)
        self.assertEqual(self.client("GET", "k"), NIL)

    def test_kvctl_waits_for_a_holder_on_the_gateway(self):
        token = self.take(self.client)
        self.assertIn("TIMEOUT", self.guest.run("kvctl GETLEASE k WAIT 10")[1])
        finish = self.guest.begin("kvctl GETLEASE k")
        self.assertEqual(self.client("FILL", "k", token, "v" * 100000), 1)
        self.assertEqual(finish(), (0, "v" * 100000 + "\n0\n"))
