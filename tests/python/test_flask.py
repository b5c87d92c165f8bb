# SPDX-License-Identifier: GPL-2.0-only
"""kvcache.flask, through Flask-Caching itself."""

import math

import flask
import flask_caching

from kvcache import Cache, WrongTypeError
from support import CacheTest, make_hash, named_cache, overfill, small_cache

CALLS = [
    ("get", "a"), ("has", "a"), ("delete", "a"),
    *(call for value in [None, True, 7, 2**70, "7", b"7", {"a": [1.5]}]
      for call in [("set", "a", value), ("get", "a"), ("has", "a")]),
    ("add", "a", 1), ("add", "b", 1), ("inc", "b"), ("dec", "b", 5), ("inc", "c", 2), ("get", "c"),
    ("set_many", {"x": 1, "y": "2"}), ("get_many", "x", "none", "y"), ("get_dict", "x", "none"),
    ("delete_many", "x", "y"), ("get", "y"), ("set", "b", 1, -1), ("get", "b"),
    ("set", "/" * 5000, 1), ("get", "/" * 5000), ("get", "/" * 5001), ("clear",), ("get", "a"),
]


def make(**config):
    app = flask.Flask(__name__)
    return app, flask_caching.Cache(app, config={"CACHE_TYPE": "kvcache.flask.KVCache", **config})


class Flask(CacheTest):
    def test_each_call_does_as_in_the_simple_back_end(self):
        ours, model = make()[1].cache, make(CACHE_TYPE="SimpleCache")[1].cache
        for name, *args in CALLS:
            self.assertEqual(repr(getattr(ours, name)(*args)), repr(getattr(model, name)(*args)),
                             (name, args))

    def test_a_collection_is_kept_until_it_is_cleared(self):
        cache = make(CACHE_KEY_PREFIX="p")[1].cache
        make_hash("flask:p:h")
        make_hash("other")
        for call in (cache.get, cache.get_many, cache.inc):
            self.assertRaises(WrongTypeError, call, "h")
        self.assertFalse(cache.add("h", 1))
        self.assertTrue(cache.has("h"))
        cache.clear()
        self.assertEqual(list(self.cache.scan()), [b"other"])

    def test_timeouts(self):
        _, cache = make(CACHE_DEFAULT_TIMEOUT=500, CACHE_KEY_PREFIX="p")
        cache.set("default", 1)
        cache.add("given", 1, timeout=900)
        cache.set("for ever", 1, timeout=0)
        self.assert_ttl("flask:p:default", 500)
        self.assert_ttl("flask:p:given", 900)
        self.assertEqual(self.cache.ttl("flask:p:for ever"), math.inf)

    def test_views_and_functions_are_cached_across_processes(self):
        app, cache = make()

        @app.route("/")
        @cache.cached()
        def view():
            return str(self.cache.incr("calls"))

        @cache.memoize()
        def function(x):
            return self.cache.incr("calls")

        def results():
            with app.app_context():
                return app.test_client().get("/").text, function(1)

        self.join(self.fork(results))
        self.assertEqual((self.cache.get("calls"), *results()), (b"2", "1", 2))
        cache.delete_memoized(function)
        self.assertEqual(results(), ("1", 3))

    def test_delete_many_goes_past_a_missing_key(self):
        _, cache = make()
        cache.set("a", 1)
        self.assertEqual(cache.delete_many("none", "a"), ["a"])

    def test_clear_deletes_only_its_own_keys(self):
        path = named_cache()
        short, long = (make(CACHE_KEY_PREFIX=prefix, CACHE_OPTIONS={"path": path})[1]
                       for prefix in ("app", "app2"))
        short.set("k", 1)
        long.set("k", 2)
        short.clear()
        with Cache(path) as named:
            self.assertEqual(list(named.scan()), [b"flask:app2:k"])

    def test_an_unreadable_value_is_a_miss(self):
        _, cache = make(CACHE_KEY_PREFIX="p")
        for data in b"", b"text", b"\x80\x05", b"\x80\x05junk":
            self.cache.set("flask:p:k", data)
            self.assertIsNone(cache.get("k"))

    def test_a_full_cache_drops_what_it_cannot_replace(self):
        path = small_cache()
        _, cache = make(CACHE_OPTIONS={"path": path})
        cache.set_many(dict.fromkeys("abcd", 1))
        overfill(path)
        with self.assertLogs("kvcache"):
            self.assertIs(cache.set("a", 2), False)
        self.assertEqual(cache.set_many({"b": 2}), [])
        self.assertIsNone(cache.cache.inc("c"))
        self.assertIs(cache.add("e", 2), False)
        self.assertEqual(cache.get_many(*"abcde"), [None, None, None, 1, None])
