# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of the Python binding share."""

import contextlib
import itertools
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
import unittest
from concurrent.futures import Future

import kvcache

PATIENCE_SECONDS = 60
# Longer than any test may run, so that a waiter that is not woken fails the test.
LONG_LEASE = 3600
_cache_numbers = itertools.count()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("the condition never came true")
        time.sleep(0.01)
    return result


def kvctl(*words):
    return subprocess.check_output(["kvctl", *words], text=True).strip()


def make_hash(key):
    kvctl("HSET", key, "field", "1")


def named_cache(*settings):
    return kvctl("create", f"test{next(_cache_numbers)}", *settings)


def small_cache():
    return named_cache("maxmemory=2mb", "policy=noeviction")


def overfill(path):
    """Leave a cache of small_cache() above its cap, so that it refuses every write."""
    with kvcache.Cache(path) as cache:
        cache.set("ballast", bytes(1_200_000))
    kvctl("-d", path, "CONFIG", "SET", "maxmemory", "1mb")


def descriptors(pid="self"):
    """Return what each open descriptor of a process leads to."""
    targets = []
    for name in os.listdir(f"/proc/{pid}/fd"):
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(f"/proc/{pid}/fd/{name}"))
    return sorted(targets)


def wait_queues(pid="self"):
    return sum("anon_inode" in each and "kvcache" in each for each in descriptors(pid))


def in_thread(function, *args, **kwargs):
    future = Future()

    def run():
        try:
            future.set_result(function(*args, **kwargs))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def never():
    raise AssertionError("this must not be computed")


class CacheTest(unittest.TestCase):
    """Each test starts with self.cache, the default cache, empty."""

    def setUp(self):
        self.cache = kvcache.Cache()
        self.addCleanup(self.cache.close)
        self.cache.flush()
        self.children = set()
        self.addCleanup(lambda: [self.kill(pid) for pid in list(self.children)])

    def fork(self, function, *args):
        """Run a function in a child. join() fails if it raised."""
        if pid := os.fork():
            self.children.add(pid)
            return pid
        try:
            function(*args)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
            os._exit(1)

    def join(self, pid):
        self.children.remove(pid)
        self.assertEqual(os.waitpid(pid, 0)[1], 0)

    def kill(self, pid):
        self.children.remove(pid)
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)

    def in_processes(self, count, function):
        """Run a function in several processes, which start together."""
        def run():
            self.cache.incr("test:started")
            wait_until(lambda: int(self.cache.get("test:started")) == count)
            function()

        for pid in [self.fork(run) for _ in range(count)]:
            self.join(pid)
        self.cache.delete("test:started")

    def hold(self, get_or_compute, value=b"theirs"):
        """Have a child call get_or_compute(compute), and stay in compute() until let_go()."""
        def compute():
            self.cache.set("test:holding", "")
            wait_until(lambda: self.cache.delete("test:let go"))
            return value

        pid = self.fork(get_or_compute, compute)
        wait_until(lambda: self.cache.delete("test:holding"))
        return pid

    def hold_key(self, key, lease=LONG_LEASE):
        return self.hold(lambda compute: self.cache.get_or_compute(key, compute, lease=lease))

    def let_go(self):
        self.cache.set("test:let go", "")

    def assert_ttl(self, key, seconds):
        self.assertTrue(seconds - PATIENCE_SECONDS < self.cache.ttl(key) <= seconds,
                        self.cache.ttl(key))
