# SPDX-License-Identifier: GPL-2.0-only
"""kvcache.django, through Django itself."""

import asyncio
import logging
import math
from decimal import Decimal
from unittest import mock

import django
from django.conf import settings
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.cache import cache, caches
from django.core.cache.backends.locmem import LocMemCache
from django.core.signals import request_finished
from django.http import HttpRequest, HttpResponse
from django.utils.asyncio import async_unsafe

from kvcache import Cache, WrongTypeError
from kvcache.django import KVCache
from support import (CacheTest, descriptors, in_thread, make_hash, named_cache, never, overfill,
                     small_cache, wait_queues, wait_until)

settings.configure(CACHES={"default": {"BACKEND": "kvcache.django.KVCache"}}, SECRET_KEY="test",
                   USE_I18N=False, USE_TZ=False,
                   SESSION_ENGINE="django.contrib.sessions.backends.cache")
django.setup()
logging.getLogger("kvcache").addHandler(logging.NullHandler())

VALUES = [None, True, 0, -7, 2**63, -2**200, 1.5, Decimal("1.10"), "", "12", "é", b"12", {"a": [1]}]
CALLS = [
    ("get", "a"), ("get", "a", "none"), ("has_key", "a"), ("touch", "a"), ("delete", "a"),
    ("incr", "a"), ("decr", "a"), ("incr_version", "a"),
    *(call for value in VALUES for call in [
        ("set", "a", value), ("get", "a", "none"), ("has_key", "a"), ("get_or_set", "a", never),
        ("incr", "a"), ("decr", "a", 3), ("get_many", ["a", "b"])]),
    ("set", "n", 2**63 - 1), ("incr", "n"), ("incr", "n", 0.5),
    ("add", "a", 1), ("add", "b", 1), ("add", "b", 2), ("get", "b"), ("touch", "b", None),
    ("set", "b", 1, 0), ("get", "b"), ("add", "b", 1, 0), ("get", "b"), ("add", "a", 1, -1),
    ("touch", "a", 0), ("get", "a"), ("get_or_set", "a", lambda: 1, 0), ("has_key", "a"),
    ("set", "v", 1, 500, 1), ("set", "v", 2, 500, 2), ("get", "v"), ("get", "v", None, 2),
    ("incr_version", "v", 2), ("get", "v"), ("get", "v", None, 3), ("decr_version", "v", 1, 3),
    ("incr", "v", 5, 2), ("delete", "v", 2), ("has_key", "v", 2),
    ("set_many", {"x": 1, 2: None}), ("get_many", ["x", 2, "y"]), ("get", "2"), ("set_many", {}),
    ("set_many", {"x": 3}, 0), ("get", "x"), ("delete_many", [2, "y"]), ("get_many", [2]),
    ("get_or_set", "g", 1), ("get_or_set", "g", 2), ("get_or_set", "h", lambda: None),
    ("get", "h", "none"), ("set", "p", never), ("clear",), ("get", "g"), ("close",),
]


def outcome(call):
    try:
        return repr(call())
    except (TypeError, ValueError) as error:
        return type(error)


class Query:
    """Like a QuerySet, it must not be pickled in an event loop."""

    @async_unsafe
    def __reduce__(self):
        return list, (("row",),)


class Api(CacheTest):
    def compare_with_locmem(self, call):
        model = LocMemCache(self.id(), {})
        for name, *args in CALLS:
            self.assertEqual(outcome(lambda: call(name, args)),
                             outcome(lambda: getattr(model, name)(*args)), (name, args))

    def test_each_call_does_as_in_djangos_own_back_end(self):
        self.compare_with_locmem(lambda name, args: getattr(cache, name)(*args))

    def test_each_async_call_does_too(self):
        loop = asyncio.new_event_loop()
        self.addCleanup(loop.close)
        self.compare_with_locmem(
            lambda name, args: loop.run_until_complete(getattr(cache, f"a{name}")(*args)))

    def test_timeouts(self):
        for call, seconds in [(lambda: cache.set("k", 1), 300), (lambda: cache.incr("k"), 300),
                              (lambda: cache.touch("k", 900), 900),
                              (lambda: cache.set_many({"k": 1}, 700.5), 700.5),
                              (lambda: cache.delete("k") and cache.add("k", 1, 500), 500),
                              (lambda: cache.delete("k") and cache.get_or_set("k", int), 300)]:
            call()
            self.assert_ttl("django::1:k", seconds)
        KVCache("", {"TIMEOUT": None}).set("k", 1)
        self.assertEqual(self.cache.ttl("django::1:k"), math.inf)
        self.assertRaises(ValueError, cache.set, "k", 1, math.nan)

    def test_long_keys_work(self):
        keys = ["😀 " * 3000 + end for end in "ab"]
        cache.set_many(dict(zip(keys, "ab")))
        self.assertEqual([cache.get(key) for key in keys], ["a", "b"])

    def test_incr_is_atomic(self):
        cache.set("n", 0)
        self.in_processes(3, lambda: [cache.incr("n") for _ in range(500)])
        self.assertEqual(cache.get("n"), 1500)

    def test_clear_deletes_only_its_own_keys(self):
        backends = [KVCache("", {"KEY_PREFIX": prefix}) for prefix in ("", "a", "a:1", "a%3A1")]
        backends.append(KVCache("", {"KEY_PREFIX": "b", "KEY_FUNCTION": lambda key, *_: key}))
        self.cache.set_many({":1:k": "", "a:1:k": "", "k": ""})
        for number, backend in enumerate(backends):
            backend.set("k", number, version=7)
        for number, backend in enumerate(backends):
            self.assertEqual(backend.get("k", version=7), number)
            backend.clear()
            self.assertIsNone(backend.get("k", version=7))
        self.assertEqual(set(self.cache.scan()), {b":1:k", b"a:1:k", b"k"})

    def test_the_ways_to_keep_tenants_apart_are_honoured(self):
        class Tenanted(KVCache):
            def make_key(self, key, version=None):
                return f"{tenant}/{key}"

        by_prefix = KVCache("", {})
        by_function = KVCache("", {"KEY_FUNCTION": lambda key, *_: f"{tenant}-{key}"})
        for tenant in "ab":
            by_prefix.key_prefix = tenant
            for backend in by_prefix, by_function, Tenanted("", {}):
                self.assertTrue(backend.add("k", 1))

    def test_the_default_version(self):
        backend = KVCache("", {"VERSION": 5})
        backend.set("k", "old")
        backend.version += 1
        self.assertEqual((backend.get("k"), cache.get("k", version=5)), (None, "old"))

    def test_back_ends_share_one_handle(self):
        path, before = named_cache(), len(descriptors())
        backends = [KVCache(path, {"OPTIONS": {"COPIES": 1 << 20}}) for _ in range(5)]
        for number, backend in enumerate(backends):
            self.assertEqual(backend.get_or_set("k", number), 0)
            backend.close()
        self.assertEqual(len(descriptors()), before + 1)
        self.assertEqual(backend._store.cache.copies, 1 << 20)
        with Cache(path) as named:
            self.assertEqual(named.get("django::1:k"), b"0")

    def test_a_missing_cache_is_an_error_at_first_use(self):
        backend = KVCache("/dev/kvcache-none", {})
        self.assertRaisesRegex(FileNotFoundError, "modprobe", backend.set, "k", 1)

    def test_get_or_set_waits_for_another_worker(self):
        self.hold(lambda compute: cache.get_or_set("k", compute), ["theirs"])
        futures = [in_thread(lambda: caches["default"].get_or_set("k", never)),
                   in_thread(lambda: asyncio.run(caches["default"].aget_or_set("k", never)))]
        wait_until(lambda: wait_queues() == 2)
        self.let_go()
        self.assertEqual([future.result() for future in futures], [["theirs"]] * 2)

    def test_a_default_that_outlasts_its_lease_is_stored(self):
        for key, call in [("a", cache.get_or_set),
                          ("b", lambda *args: asyncio.run(cache.aget_or_set(*args)))]:
            with mock.patch("kvcache.django.LEASE_SECONDS", 0.2):
                slow = self.hold(lambda compute: call(key, compute), "slow")

            def take_over():
                self.let_go()
                self.join(slow)
                return "next"

            self.assertEqual((cache.get_or_set(key, take_over), cache.get(key)), ("slow", "slow"))

    def test_a_default_may_use_its_own_key(self):
        self.assertEqual(cache.get_or_set("k", lambda: cache.get_or_set("k", lambda: 1) + 1), 1)

    def test_async_calls_pickle_queries_in_a_thread(self):
        async def main():
            await cache.aset("a", Query())
            await cache.aget_or_set("b", Query)
            await cache.aget_or_set("c", Query())
            return await cache.aget_many("abc")

        self.assertEqual(asyncio.run(main()), dict.fromkeys("abc", ["row"]))

    def test_sessions(self):
        from django.contrib.sessions.backends.cache import SessionStore

        session = SessionStore()
        session["user"] = "ann"
        session.save()
        first_key = session.session_key
        session.cycle_key()
        self.assertFalse(session.exists(first_key))
        self.join(self.fork(
            lambda: self.assertEqual(SessionStore(session.session_key)["user"], "ann")))
        session.flush()
        self.assertEqual(list(self.cache.scan()), [])


class FailedWrites(CacheTest):
    def setUp(self):
        super().setUp()
        self.path = small_cache()
        self.backend = KVCache(self.path, {})
        self.backend.set_many(dict.fromkeys("abcd", 1))

    def test_a_full_cache_drops_what_it_cannot_replace(self):
        overfill(self.path)
        with self.assertLogs("kvcache") as logs:
            self.assertIsNone(self.backend.set("a", "new"))
            self.assertEqual(self.backend.set_many({"b": "new", "e": "new"}), ["b", "e"])
            self.assertRaises(ValueError, self.backend.incr, "c")
            self.assertIs(self.backend.add("d", "new"), False)
            self.assertIs(self.backend.add("f", "new"), False)
            self.assertEqual(self.backend.get_or_set("g", lambda: "new"), "new")
            self.assertEqual(self.backend.get_or_set("h", "new"), "new")
        self.assertEqual(self.backend.get_many("abcdefgh"), {"d": 1})
        self.assertEqual(len(logs.output), 1)
        self.assertIn("raise maxmemory", logs.output[0])

    def visit(self, cookie=None, log_in=False):
        """Return the number of visits that the session has seen, and its cookie."""
        def view(request):
            if log_in:
                request.session.cycle_key()
            request.session["visits"] = request.session.get("visits", 0) + 1
            return HttpResponse(request.session["visits"])

        request = HttpRequest()
        request.COOKIES["sessionid"] = cookie
        response = SessionMiddleware(view)(request)
        request_finished.send(None)
        return int(response.content), response.cookies["sessionid"].value

    def test_a_full_cache_forgets_sessions_and_serves_their_requests(self):
        self.addCleanup(caches.__setitem__, "default", caches["default"])
        caches["default"] = self.backend
        _, cookie = self.visit()
        overfill(self.path)
        self.assertEqual(self.visit(cookie), (2, cookie))
        for log_in in False, False, True, True:
            visits, next_cookie = self.visit(cookie, log_in)
            self.assertEqual(visits, 1)
            self.assertNotEqual(next_cookie, cookie)
            cookie = next_cookie
        self.assertLess(self.backend._store.cache.stats()["rejected_writes"], 20)

    def test_add_grants_no_lock_and_no_session_that_exists(self):
        session = "django.contrib.sessions.cache" + "a" * 32
        self.backend.set(session, {})
        overfill(self.path)
        for key in "lock", f"{session}:lock", session:
            self.assertIs(self.backend.add(key, 1), False)

    def test_a_value_that_is_too_long_drops_the_old_one(self):
        self.backend.set("a", bytes(64 << 20))
        self.assertEqual(self.backend.set_many({"b": bytes(3 << 20), "c": 2}), ["b"])
        self.assertEqual(self.backend.get_many("abc"), {"c": 2})


class Collections(CacheTest):
    def test_one_is_kept_until_it_is_replaced_or_cleared(self):
        for key in ("django::1:h", "django::1:replaced", "other"):
            make_hash(key)
        for name, *args in [("get", "h"), ("get_many", ["h"]), ("incr", "h"), ("incr_version", "h"),
                            ("get_or_set", "h", never), ("get_or_set", "h", 1)]:
            self.assertRaises(WrongTypeError, getattr(cache, name), *args)
        self.assertFalse(cache.add("h", 1))
        self.assertIn("h", cache)
        cache.set("replaced", 1)
        self.assertEqual(cache.get("replaced"), 1)
        cache.clear()
        self.assertEqual(list(self.cache.scan()), [b"other"])
