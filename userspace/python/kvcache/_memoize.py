# SPDX-License-Identifier: MIT
"""The decorator that Cache.memoize() returns."""

import functools
from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, cast

from ._types import TTL
from ._values import dumps, loads

if TYPE_CHECKING:
    from ._cache import Cache

P = ParamSpec("P")
R = TypeVar("R", covariant=True)


class Memoized(Protocol[P, R]):
    """A function whose results are cached."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Return the cached result, or compute it."""

    def invalidate(self, *args: P.args, **kwargs: P.kwargs) -> bool:
        """Forget the result for these arguments. Return whether there was one."""

    def clear(self) -> int:
        """Forget all of the function's results. Return their number."""


class Memoizer:
    def __init__(self, cache: "Cache", ttl: TTL, name: str | None,
                 key: Callable[..., Any] | None, lease: float | timedelta) -> None:
        self._cache = cache
        self._ttl = ttl
        self._name = name
        self._key = key
        self._lease = lease

    def __call__(self, function: Callable[P, R]) -> Memoized[P, R]:
        # Imported late, so that a program that memoizes nothing starts sooner.
        from inspect import iscoroutinefunction

        from ._call_keys import CallKeys

        cache, ttl, lease = self._cache, self._ttl, self._lease
        keys = CallKeys(function, self._name, self._key)

        def call(*args: Any, **kwargs: Any) -> Any:
            def compute() -> bytes:
                return dumps(function(*args, **kwargs))

            return loads(cache.get_or_compute(keys.of(args, kwargs), compute, ttl, lease=lease))

        async def acall(*args: Any, **kwargs: Any) -> Any:
            async def compute() -> bytes:
                return dumps(await cast(Any, function)(*args, **kwargs))

            return loads(
                await cache.aget_or_compute(keys.of(args, kwargs), compute, ttl, lease=lease))

        wrapper: Any = functools.wraps(function)(acall if iscoroutinefunction(function) else call)
        wrapper.invalidate = lambda *args, **kwargs: cache.delete(keys.of(args, kwargs))
        wrapper.clear = lambda: cache.delete_prefix(keys.prefix)
        return cast("Memoized[P, R]", wrapper)
