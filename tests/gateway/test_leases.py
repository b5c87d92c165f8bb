# SPDX-License-Identifier: GPL-2.0-only
"""GETLEASE, FILL and UNLEASE."""
import time

from guest import SPARE_PORT, GatewayTest, wait_until
from resp import NIL, PONG, encode

HOUR_MS = 3600000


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

    def test_a_client_that_asks_again_after_losing_its_lease_waits(self):
        self.take(self.client)
        rival = self.connect()
        rival("DEL", "k")
        token = self.take(rival)
        self.assertError(self.client("GETLEASE", "k", "WAIT", 30), "TIMEOUT")
        self.client("RESET")
        self.assertEqual(rival("FILL", "k", token, "v"), 1)

    def test_another_client_may_fill_with_the_token(self):
        self.assertEqual(self.connect()("FILL", "k", self.take(self.client), "v"), 1)
        self.assertEqual(self.client("GETLEASE", "k"), [b"v", b"0"])

    def test_reset_passes_on_the_leases_of_every_database(self):
        waiter = self.connect()
        for client in self.client, waiter:
            client("SELECT", 1)
        self.take(self.client, "HOLD", HOUR_MS)
        waiter.send(encode("GETLEASE", "k"))
        self.client("SELECT", 0)
        self.take(self.client, "HOLD", HOUR_MS)
        self.assertTrue(waiter.is_silent(0.1))
        self.client("RESET")
        self.assertEqual(waiter.read()[0], NIL)
        self.take(self.connect(), "WAIT", 0)

    def test_a_holder_that_disconnects_while_it_waits_passes_its_lease_on(self):
        self.start_spare("--stall-timeout 3600")
        self.client("GETLEASE", "other", "HOLD", HOUR_MS)
        holder = self.connect(SPARE_PORT)
        self.take(holder, "HOLD", HOUR_MS)
        holder.send(encode("GETLEASE", "other"))
        holder.close()
        self.take(self.client)

    def test_a_waiter_that_is_dropped_leaves_no_wait_behind(self):
        self.start_spare("--stall-timeout 1")
        token = self.take(self.client, "HOLD", HOUR_MS)
        leaver, observer = self.connect(SPARE_PORT), self.connect(SPARE_PORT)
        leaver.send(encode("GETLEASE", "k"))
        leaver.close()
        wait_until(lambda: observer.info("clients")["connected_clients"] == "1", "the close")
        self.assertEqual(self.client("FILL", "k", token, "v"), 1)
        self.assertEqual(self.connect(SPARE_PORT)("GETLEASE", "k"), [b"v", b"0"])

    def test_waiting_asks_the_kernel_nothing_and_counts_no_miss(self):
        def operations():
            return int(self.guest.sh("cat /sys/class/misc/kvcache/stats/operations"))

        token, before = self.take(self.client, "HOLD", HOUR_MS), operations()
        waiters = [self.waiter() for _ in range(10)]
        wait_until(lambda: operations() >= before + 10, "the requests")
        time.sleep(0.3)
        self.assertEqual(operations(), before + 10)
        self.assertError(self.connect()("GETLEASE", "k", "WAIT", 100), "TIMEOUT")
        self.client("FILL", "k", token, "v")
        for client in waiters:
            self.assertEqual(client.read(), [b"v", b"0"])
        stats = self.client.info("stats")
        self.assertEqual([stats["keyspace_misses"], stats["keyspace_hits"]], ["2", "10"])

    def test_600_clients_hold_and_wait_within_1024_descriptors(self):
        self.start_spare(wrapper="ulimit -n 1024;")
        clients = [self.connect(SPARE_PORT) for _ in range(600)]
        token = self.take(self.client, "HOLD", HOUR_MS)
        for i, client in enumerate(clients):
            client.send(encode("GETLEASE", i, "HOLD", HOUR_MS) + encode("GETLEASE", "k"))
        for client in clients:
            self.assertEqual(client.read()[0], NIL)
        self.assertEqual(self.connect(SPARE_PORT)("FILL", "k", token, "v"), 1)
        for client in clients:
            self.assertEqual(client.read(), [b"v", b"0"])

    def test_leases_that_others_have_ended_take_no_memory(self):
        for i in range(10):
            keys = [b"%04000d" % (100 * i + j) for j in range(100)]
            self.client.pipeline([command for key in keys
                                  for command in (["GETLEASE", key], ["DEL", key])])
        self.assertLess(int(self.client.info("memory")["mem_clients_normal"]), 1 << 20)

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
