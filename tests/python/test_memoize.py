# SPDX-License-Identifier: GPL-2.0-only
"""Cache.memoize()."""

import asyncio
import collections
import dataclasses
import datetime
import enum
import functools
import inspect
import os
import subprocess
import sys
import tempfile
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

from support import CacheTest

Pair = collections.namedtuple("Pair", "x y")
Colour = enum.IntEnum("Colour", "RED BLUE")


@dataclasses.dataclass
class Point:
    x: int
    y: int = dataclasses.field(repr=False)


class Html(str):
    pass


PROGRAM = """
import kvcache, os

@kvcache.Cache().memoize()
def where(*args):
    return os.getpid()

print(where({"a", "b", "c", "d", "e"}, {"k": frozenset("xyz")}))
"""


def first(x):
    return "first"


def second(x):
    return "second"


class Memoize(CacheTest):
    def counter(self, name="counter", **options):
        """Return a memoized function that gives a new number each time that it really runs."""
        return self.cache.memoize(name=name, **options)(lambda x, y=2: self.cache.incr("calls"))

    def test_none_is_cached_for_the_ttl(self):
        @self.cache.memoize(500, name="nothing")
        def nothing():
            """Its text."""
            self.cache.incr("calls")

        self.assertEqual((nothing(), nothing(), self.cache.get("calls")), (None, None, b"1"))
        self.assert_ttl(*self.cache.scan("memoize:*"), 500)
        self.assertEqual((nothing.__name__, nothing.__doc__), ("nothing", "Its text."))

    def test_arguments_that_look_alike_are_told_apart(self):
        noon = datetime.datetime(2020, 1, 1, 12)
        values = [1, 1.0, True, "1", b"1", Decimal(1), Colour.RED, None, "None", (1,), [1], {1},
                  frozenset({1}), (1, 2), ((1, 2),), ("1,2",), ("1", "2"), "1','2", Pair(1, 2),
                  Point(1, 2), Point(1, 3), {1: 2}, [(1, 2)], 0.0, -0.0, noon, noon.date(),
                  noon.replace(tzinfo=datetime.timezone.utc), Path("1"), Fraction(1), Html("1"),
                  Html("2"), Point, Pair, Colour, collections.OrderedDict({1: 2}),
                  collections.Counter({1: 2}), collections.defaultdict(int, {1: 2}),
                  collections.defaultdict(list, {1: 2})]
        count = self.counter()
        for _ in "12":
            self.assertEqual([count(value) for value in values], list(range(1, len(values) + 1)))

    def test_the_way_an_argument_is_passed_makes_no_difference(self):
        count = self.counter()
        self.assertEqual([count(1), count(1, 2), count(y=2, x=1), count(2, 1)], [1, 1, 1, 2])

    def test_functions_are_told_apart(self):
        memoize = self.cache.memoize()
        self.assertEqual((memoize(first)(1), memoize(second)(1)), ("first", "second"))

    def test_processes_share_results_and_programs_do_not(self):
        def run(program, seed):
            return subprocess.check_output([sys.executable, "-S", program],
                                           env={**os.environ, "PYTHONHASHSEED": seed})

        with tempfile.TemporaryDirectory() as folder:
            one, other = Path(folder, "one.py"), Path(folder, "other.py")
            one.write_text(PROGRAM)
            other.write_text(PROGRAM)
            result = run(one, "1")
            self.assertEqual(run(one, "2"), result)
            self.assertNotEqual(run(other, "1"), result)
            one.write_text(PROGRAM.replace("os.getpid()", "'edited'"))
            self.assertEqual(run(one, "1"), b"edited\n")

    def test_what_cannot_be_identified_is_refused(self):
        def closure():
            return self

        class Local:
            pass

        for function in closure, lambda: 1, self.id, functools.partial(first, 1):
            self.assertRaisesRegex(TypeError, "name=", self.cache.memoize(), function)
        tagged = Html("1")
        tagged.language = "en"
        for value in ([object()], Local, type("Point", (), {}), tagged,
                      collections.defaultdict(lambda: 1)):
            self.assertRaisesRegex(TypeError, "key=", self.counter(), value)
        self.assertRaisesRegex(TypeError, r"memoize\(\)", self.cache.memoize, first)

    def test_a_key_function(self):
        count = self.counter(key=lambda x: x.maxlen)
        self.assertEqual([count(collections.deque([], n)) for n in (5, 6, 5)], [1, 2, 1])

    def test_invalidate_and_clear(self):
        count, other = self.counter("a"), self.counter("a:b")
        self.assertEqual([count(1), count(2), other(1)], [1, 2, 3])
        self.assertIs(count.invalidate(x=1), True)
        self.assertEqual([count(1), count(2)], [4, 2])
        self.assertEqual(count.clear(), 2)
        self.assertEqual([count(2), other(1)], [5, 3])

    def test_an_async_function_runs_once_for_many_tasks(self):
        @self.cache.memoize(name="double")
        async def double(x):
            self.cache.incr("calls")
            await asyncio.sleep(0)
            return [x, x]

        async def main():
            return await asyncio.gather(*(double(7) for _ in range(10)))

        self.assertTrue(inspect.iscoroutinefunction(double))
        self.assertEqual((asyncio.run(main()), self.cache.get("calls")), ([[7, 7]] * 10, b"1"))
