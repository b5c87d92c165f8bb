# SPDX-License-Identifier: GPL-2.0-only
"""kvcache.limits, through the strategies of limits itself."""

import asyncio
import functools
import importlib.util
import time
import unittest
from unittest import mock

import limits.aio.strategies
from limits import errors, parse
from limits.storage import storage_from_string
from limits.strategies import STRATEGIES

import kvcache.limits
from support import CacheTest, make_hash, overfill, small_cache, wait_until

HOURLY = parse("5/hour")
# Old releases of limits keep only a weak reference to a limiter's storage.
storage_at = functools.cache(storage_from_string)


def limiters(uri="kvcache://", **options):
    return [strategy(storage_at(uri, **options)) for strategy in STRATEGIES.values()]


def hits_at(limiter, seconds, count=10):
    """Return how many hits are allowed at a time."""
    with mock.patch("time.time", return_value=1e9 + seconds):
        return sum(limiter.hit(HOURLY) for _ in range(count))


class Limits(CacheTest):
    def test_a_collection_under_a_limit_s_key_fails_the_hit_until_a_reset(self):
        wraps = hasattr(errors, "StorageError")
        for limiter in limiters(wrap_exceptions=True):
            limiter.hit(HOURLY)
            (key,) = self.cache.scan()
            self.cache.delete(key)
            make_hash(key)
            with self.assertRaises(errors.StorageError if wraps else kvcache.WrongTypeError):
                limiter.hit(HOURLY)
            self.assertEqual(limiter.storage.reset(), 1)

    def test_each_strategy_counts(self):
        for limiter in limiters():
            with self.subTest(type(limiter).__name__):
                self.cache.flush()
                self.assertEqual(limiter.get_window_stats(HOURLY, "ann")[1], 5)
                self.assertTrue(limiter.hit(HOURLY, "ann", cost=3))
                reset, remaining = limiter.get_window_stats(HOURLY, "ann")
                self.assertEqual(remaining, 2)
                self.assertAlmostEqual(reset, time.time() + 3600, delta=60)
                self.assertEqual([limiter.hit(HOURLY, "ann") for _ in "123"], [True, True, False])
                self.assertFalse(limiter.test(HOURLY, "ann"))
                self.assertTrue(limiter.hit(HOURLY, "bob" * 2000))
                self.assertFalse(limiter.hit(HOURLY, "eve", cost=6))
                self.assertTrue(all(self.cache.ttl(key) <= 7200 for key in self.cache.scan()))
                limiter.clear(HOURLY, "ann")
                self.assertTrue(limiter.hit(HOURLY, "ann", cost=5))

    def test_each_async_strategy_counts(self):
        async def run(limiter):
            allowed = [await limiter.hit(HOURLY, cost=2) for _ in "123"]
            reset, _ = await limiter.get_window_stats(HOURLY)
            self.assertAlmostEqual(reset, time.time() + 3600, delta=60)
            await limiter.clear(HOURLY)
            return allowed, await limiter.hit(HOURLY), await storage.check(), await storage.reset()

        storage = storage_from_string("async+kvcache://")
        for strategy in limits.aio.strategies.STRATEGIES.values():
            self.assertEqual(asyncio.run(run(strategy(storage))),
                             ([True, True, False], True, True, 1))

    def test_processes_cannot_pass_a_limit_together(self):
        def hit():
            self.cache.incr("allowed", sum(limiter.hit(limit) for _ in range(100)))

        limit = parse("200/hour")
        for limiter in limiters():
            self.cache.flush()
            self.in_processes(3, hit)
            self.assertEqual(self.cache.get("allowed"), b"200", limiter)

    def test_a_fixed_window_ends(self):
        limiter = STRATEGIES["fixed-window"](storage_at("kvcache://"))
        self.assertTrue(limiter.hit(parse("1/second")))
        wait_until(lambda: limiter.hit(parse("1/second")))

    def test_a_moving_window_frees_each_hit_in_turn(self):
        limiter = STRATEGIES["moving-window"](storage_at("kvcache://"))
        self.assertEqual([hits_at(limiter, 0, 2), hits_at(limiter, 1000), hits_at(limiter, 3599),
                          hits_at(limiter, 3601), hits_at(limiter, 4601)], [2, 3, 0, 2, 3])

    @unittest.skipUnless("sliding-window-counter" in STRATEGIES, "this limits is too old")
    def test_a_sliding_window_weighs_the_previous_one(self):
        limiter = STRATEGIES["sliding-window-counter"](storage_at("kvcache://"))
        self.assertEqual([hits_at(limiter, seconds) for seconds in (0, 3600, 5400, 7200, 14400)],
                         [5, 0, 3, 2, 5])

    def test_reset_deletes_only_limits(self):
        limiter = limiters()[0]
        limiter.hit(HOURLY)
        self.cache.set("other", "")
        self.assertEqual((limiter.storage.reset(), list(self.cache.scan())), (1, [b"other"]))

    def test_a_hit_that_cannot_be_counted_is_an_error(self):
        path = small_cache()
        overfill(path)
        for uri in f"kvcache://{path}", "kvcache:///dev/kvcache-none":
            for limiter in limiters(uri):
                self.assertRaises(OSError, limiter.hit, HOURLY)
                self.assertFalse(limiter.storage.check())
            for limiter in limiters(uri, wrap_exceptions=True):
                self.assertRaises(getattr(errors, "StorageError", OSError), limiter.hit, HOURLY)

    def test_a_uri_with_a_host_is_refused(self):
        self.assertRaises(errors.ConfigurationError, storage_from_string, "kvcache://dev/kvcache")

    @unittest.skipUnless(importlib.util.find_spec("flask_limiter"), "Debian has no Flask-Limiter")
    def test_flask_limiter_limits_and_falls_back_from_a_full_cache(self):
        import flask
        import flask_limiter

        full = small_cache()
        overfill(full)
        for path in "", full:
            app = flask.Flask(__name__)
            app.config.update(RATELIMIT_STORAGE_URI=f"kvcache://{path}",
                              RATELIMIT_IN_MEMORY_FALLBACK_ENABLED=True)
            limiter = flask_limiter.Limiter(lambda: "ann", app=app)
            app.route("/")(limiter.limit("2/hour")(lambda: "hello"))
            client = app.test_client()
            self.assertEqual([client.get("/").status_code for _ in "123"], [200, 200, 429])
        self.assertEqual(len(list(self.cache.scan("limits:*"))), 1)
