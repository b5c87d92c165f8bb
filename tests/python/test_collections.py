# SPDX-License-Identifier: GPL-2.0-only
"""kvcache.Cache on a key that holds a collection."""

import asyncio
import pickle

from kvcache import Cache, WrongTypeError
from support import (LONG_LEASE, PATIENCE_SECONDS, CacheTest, in_thread, kvctl, make_hash, never,
                     wait_queues, wait_until)


class Collections(CacheTest):
    def test_its_bytes_cannot_be_used(self):
        make_hash("h")
        with Cache(copies=1 << 16) as with_copies:
            for cache in (self.cache, with_copies):
                for name, *args in [("get", "h"), ("get_versioned", "h"), ("get_many", ["a", "h"]),
                                    ("incr", "h"), ("delete_if_equal", "h", ""),
                                    ("get_or_compute", "h", never)]:
                    with self.subTest(name), self.assertRaisesRegex(WrongTypeError, "another type"):
                        getattr(cache, name)(*args)
        with self.assertRaises(WrongTypeError):
            asyncio.run(self.cache.aget_or_compute("h", never))
        self.assertFalse(self.cache.add("h", "v"))
        self.assertFalse(self.cache.cas("h", "v", 0))
        self.assertEqual(kvctl("HGET", "h", "field"), "1")

    def test_the_error_is_a_type_error_that_can_be_pickled(self):
        self.assertIsInstance(pickle.loads(pickle.dumps(WrongTypeError())), TypeError)

    def test_it_is_a_key_like_any_other(self):
        make_hash("h")
        self.assertIn("h", self.cache)
        self.assertEqual(list(self.cache.scan()), [b"h"])
        self.assertTrue(self.cache.expire("h", 500))
        self.assert_ttl("h", 500)
        self.cache.set("h", "v")
        self.assertEqual(self.cache.get("h"), b"v")

    def test_one_that_is_made_during_a_computation_stays_and_ends_the_waits(self):
        waiters = []

        def compute():
            waiters.append(in_thread(self.cache.get_or_compute, "h", never))
            wait_until(wait_queues)
            make_hash("h")
            return b"computed"

        self.assertEqual(self.cache.get_or_compute("h", compute, lease=LONG_LEASE), b"computed")
        self.assertIsInstance(waiters[0].exception(PATIENCE_SECONDS), WrongTypeError)
        self.assertEqual(kvctl("HGET", "h", "field"), "1")
