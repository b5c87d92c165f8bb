# SPDX-License-Identifier: GPL-2.0-only
"""That the extension module leaks nothing, and uses nothing that it has freed."""

import contextlib
import ctypes
import gc
import sys
import threading
from pathlib import Path

from kvcache import Cache
from support import CacheTest, descriptors, in_thread, never


class MallocInfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in (
        "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost".split())]


mallinfo = ctypes.CDLL(None).mallinfo2
mallinfo.restype = MallocInfo


def in_use():
    """Return Python's number of objects, and the bytes that malloc() has given out."""
    gc.collect()
    info = mallinfo()
    return sys.getallocatedblocks(), info.uordblks + info.hblkhd


def use_everything(key, value):
    with Cache("/dev/kvcache", copies=1 << 16) as cache:
        cache.set(key, bytearray(value), 500.5)
        cache.cas(key, value, cache.get_versioned(key)[1])
        cache.add(key, value)
        cache.get(key), cache.ttl(key), cache.expire(key, 500), cache.stats(), list(cache.scan())
        cache.set_many({key: value})
        cache.get_many([key, memoryview(b"none")])
        cache.get_or_compute(key, never)
        cache.delete_if_equal(key, value), cache.delete_many([key]), cache.delete_prefix(key)
        cache.incr("counter", 1 << 40)
        cache.get_or_compute(key, lambda: value)
        for method, *args in [
                (cache.set, key, value, -1), (cache.set, key, None), (cache.incr, key),
                (cache.get_many, [key, None]), (cache.get_many, [key, key * 999]),
                (cache.set_many, {key: value, "k": None}), (cache.cas, key, value, -1),
                (cache.get_or_compute, "none", never), (Cache, "/dev/null")]:
            with contextlib.suppress(AssertionError, OSError, OverflowError, TypeError, ValueError):
                method(*args)
                raise RuntimeError(f"{method} did not fail")


class Lifetimes(CacheTest):
    def test_no_call_leaks(self):
        def measure(rounds):
            for _ in range(rounds):
                use_everything(key, value)
            return *in_use(), sys.getrefcount(key), sys.getrefcount(value), descriptors()

        key, value, rounds = "the key", b"v" * 70_000, 100
        blocks, malloc_bytes, *rest = measure(20)
        blocks_after, malloc_bytes_after, *rest_after = measure(rounds)
        self.assertLess(blocks_after - blocks, rounds / 2)
        self.assertLess(malloc_bytes_after - malloc_bytes, rounds * 16)
        self.assertEqual(rest_after, rest)

    def test_a_huge_value_leaves_no_huge_buffer(self):
        before = in_use()[1]
        self.cache.set("k", bytes(8 << 20))
        self.cache.get("k"), self.cache.get_many(["k"]), self.cache.get_or_compute("k", never)
        self.assertLess(in_use()[1] - before, 1 << 20)

    def test_a_forgotten_cache_is_closed_and_unmapped(self):
        def held():
            return descriptors(), Path("/proc/self/maps").read_text().count("/dev/kvcache")

        before = held()
        cache = Cache(copies=1 << 20)
        self.assertNotEqual(held(), before)
        del cache
        self.assertEqual(held(), before)

    def test_an_argument_may_close_the_cache(self):
        class Closer:
            def __index__(self):
                cache.close()
                return 1

        def keys():
            cache.close()
            yield "k"

        cache = Cache(copies=1 << 20)
        self.assertRaisesRegex(ValueError, "closed", cache.incr, "k", Closer())
        cache = Cache(copies=1 << 20)
        self.cache.set("k", "v")
        self.assertEqual(cache.get_many(keys()), [b"v"])

    def test_an_argument_may_change_an_earlier_one(self):
        class Changer:
            def __float__(self):
                value.clear()
                return 500.0

        value = bytearray(b"v" * 100_000)
        self.cache.set("k", value, Changer())
        self.assertEqual(self.cache.get("k"), b"v" * 100_000)

    def test_closing_under_threads_that_have_given_up_the_gil(self):
        def work(cache, started):
            with self.assertRaisesRegex(ValueError, "closed"):
                while True:
                    cache.set("k", value)
                    self.assertEqual(cache.get("k"), value)
                    started.set()

        value, before = b"v" * 500_000, descriptors()
        for _ in range(10):
            cache, started = Cache(copies=1 << 16), threading.Event()
            futures = [in_thread(work, cache, started) for _ in "123"]
            started.wait()
            cache.close()
            for future in futures:
                future.result()
            self.assertEqual(descriptors(), before)
