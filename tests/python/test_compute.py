# SPDX-License-Identifier: GPL-2.0-only
"""Cache.get_or_compute(), among threads and processes."""

import functools
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from kvcache import Cache, OwnKeyError
from support import (LONG_LEASE, PATIENCE_SECONDS, CacheTest, descriptors, in_thread, named_cache,
                     never, overfill, small_cache, wait_queues, wait_until)

GREENLETS = """
from gevent import monkey; monkey.patch_all()
import gevent, kvcache

def compute():
    cache.incr("computed")
    gevent.sleep(0.01)
    return "v"

cache = kvcache.Cache()
jobs = [gevent.spawn(cache.get_or_compute, "k", compute, lease=3600) for _ in range(5)]
assert [job.get() for job in jobs] == [b"v"] * 5
"""


def threads_in_poll():
    return sum("poll" in path.read_text() for path in Path("/proc/self/task").glob("*/wchan"))


class Compute(CacheTest):
    def waiter(self, compute=never, cache=None):
        before = wait_queues()
        future = in_thread((cache or self.cache).get_or_compute, "k", compute)
        wait_until(lambda: wait_queues() > before)
        return future

    def test_a_miss_is_computed_and_stored(self):
        self.assertEqual(self.cache.get_or_compute("k", lambda: "é", 500), "é".encode())
        self.assertEqual(self.cache.get_or_compute("k", never), "é".encode())
        self.assert_ttl("k", 500)

    def test_one_computes_for_all_processes_and_threads(self):
        def ask():
            futures = [in_thread(self.cache.get_or_compute, "k", never) for _ in range(3)]
            self.assertEqual([future.result() for future in futures], [b"theirs"] * 3)

        holder = self.hold_key("k")
        askers = [self.fork(ask) for _ in range(2)]
        wait_until(lambda: all(wait_queues(pid) == 3 for pid in askers))
        self.let_go()
        for pid in holder, *askers:
            self.join(pid)

    def test_greenlets_of_one_thread_wait_for_each_other(self):
        subprocess.run([sys.executable, "-c", GREENLETS], check=True)
        self.assertEqual(self.cache.get("computed"), b"1")

    def test_a_waiter_takes_over_from_a_killed_holder(self):
        holder = self.hold_key("k")
        waiter = self.waiter(lambda: "ours")
        self.kill(holder)
        self.assertEqual((waiter.result(), self.cache.get("k")), (b"ours", b"ours"))

    def test_a_waiter_takes_over_from_a_slow_holder(self):
        holder = self.hold_key("k", lease=0.2)
        self.assertEqual(self.cache.get_or_compute("k", lambda: "ours"), b"ours")
        self.let_go()
        self.join(holder)
        self.assertEqual(self.cache.get("k"), b"ours")

    def test_a_failure_ends_the_lease(self):
        # Each traceback is kept, and with it whatever the failed call's frames hold.
        errors = []
        for compute in never, lambda: None, sys.exit:
            try:
                self.cache.get_or_compute("k", compute, lease=LONG_LEASE)
            except BaseException as error:
                errors.append(error)
        self.assertEqual([type(each) for each in errors], [AssertionError, TypeError, SystemExit])
        self.assertEqual(self.cache.get_or_compute("k", lambda: "v"), b"v")

    def test_a_write_during_the_computation_wins(self):
        self.assertEqual(
            self.cache.get_or_compute("a", lambda: self.cache.set("a", "new") or "old"), b"new")
        self.assertEqual(
            self.cache.get_or_compute("b", lambda: self.cache.delete("b") or "old"), b"old")
        self.assertEqual(self.cache.get_many(["a", "b"]), [b"new", None])

    def test_a_full_cache_still_gives_the_value(self):
        path = small_cache()
        overfill(path)
        with Cache(path) as cache:
            for value in b"first", b"second":
                self.assertEqual(cache.get_or_compute("k", lambda: value, lease=LONG_LEASE), value)

    def test_callers_do_not_queue_up_for_a_value_that_the_cache_refuses(self):
        together = threading.Barrier(3)

        def compute():
            together.wait(PATIENCE_SECONDS)
            return "ours"

        with Cache(small_cache()) as cache:
            holder = self.hold(functools.partial(cache.get_or_compute, "k", lease=LONG_LEASE),
                               bytes(3 << 20))
            waiters = [self.waiter(compute, cache) for _ in range(3)]
            wait_until(lambda: threads_in_poll() == 3)
            self.let_go()
            self.assertEqual([waiter.result() for waiter in waiters], [b"ours"] * 3)
            self.join(holder)

    def test_bad_times_are_refused_before_computing(self):
        self.assertRaises(ValueError, self.cache.get_or_compute, "k", never, 0)
        for lease in 0, None, 50 * 86400:
            self.assertRaises(ValueError, self.cache.get_or_compute, "k", never, lease=lease)

    def test_asking_for_its_own_key_is_an_error(self):
        with Cache() as same, Cache(named_cache()) as other:
            with self.assertRaises(OwnKeyError):
                self.cache.get_or_compute("k", lambda: same.get_or_compute("k", never))
            self.assertEqual(
                self.cache.get_or_compute("k", lambda: other.get_or_compute("k", lambda: "v")),
                b"v")

    def signal_when_waiting(self, number):
        wait_until(wait_queues)
        signal.pthread_kill(threading.main_thread().ident, number)

    def test_ctrl_c_ends_a_wait(self):
        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))
        self.hold_key("k")
        in_thread(self.signal_when_waiting, signal.SIGINT)
        self.assertRaises(KeyboardInterrupt, self.cache.get_or_compute, "k", never)
        wait_until(lambda: not wait_queues())

    def test_a_wait_goes_on_after_a_signal_handler(self):
        self.addCleanup(signal.signal, signal.SIGUSR1,
                        signal.signal(signal.SIGUSR1, lambda *_: self.let_go()))
        self.hold_key("k")
        in_thread(self.signal_when_waiting, signal.SIGUSR1)
        self.assertEqual(self.cache.get_or_compute("k", never), b"theirs")

    def test_closing_lets_a_waiter_finish(self):
        holder = self.hold_key("k")
        before = descriptors()
        cache = Cache(copies=1 << 20)
        waiter = self.waiter(lambda: "ours", cache)
        cache.close()
        self.kill(holder)
        self.assertEqual((waiter.result(), self.cache.get("k")), (b"ours", b"ours"))
        self.assertEqual(descriptors(), before)

    def test_a_child_leaves_its_parents_lease_alone(self):
        parent = os.getpid()

        def compute(in_child):
            if not (pid := os.fork()):
                return in_child()
            os.waitpid(pid, 0)
            return "parent"

        for key, in_child in ("returns", lambda: "child"), ("raises", never):
            try:
                self.cache.get_or_compute(key, lambda: compute(in_child))
            finally:
                if os.getpid() != parent:
                    self.cache.close()
                    os._exit(0)
            self.assertEqual(self.cache.get(key), b"parent")

    def test_a_child_without_privileges_goes_on_using_the_cache(self):
        def as_nobody():
            os.setuid(65534)
            self.assertRaises(PermissionError, Cache)
            self.assertEqual(self.cache.get_or_compute("k", never), b"theirs")
            self.cache.set("from the child", "v")

        self.hold_key("k")
        child = self.fork(as_nobody)
        wait_until(lambda: wait_queues(child))
        self.let_go()
        self.join(child)
        self.assertIn("from the child", self.cache)
