# SPDX-License-Identifier: MIT
"""The class Cache. Its methods on one key are those of the extension module."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from datetime import timedelta
from typing import Any, TypeVar

from . import _compute
from ._kvcache import Handle
from ._memoize import Memoizer
from ._types import TTL, Data

Self = TypeVar("Self", bound="Cache")
Key = TypeVar("Key", bound=Data)


class Cache(Handle):
    """An open cache, which threads may share and forked children may go on using.

    path is its device: by default $KVCACHE_DEVICE, or else /dev/kvcache. With read_only, read
    permission is enough. copies is how many bytes of this process's memory may hold copies of hot
    values, which are read with no system call and are never stale.
    """

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<kvcache.Cache {'closed' if self.closed else repr(self.path)}>"

    def __contains__(self, key: Data) -> bool:
        return self.exists(key)

    def set_many(self, items: Mapping[Key, Data], ttl: TTL = None) -> None:
        """Store each value. One that the cache refuses raises, once all have been tried."""
        items = dict(items)
        self._set_many(items.keys(), items.values(), ttl)

    def scan(self, pattern: Data = "*") -> Iterator[bytes]:
        """Yield the keys that match a glob. One that exists throughout comes at least once."""
        cursor = 0
        while True:
            cursor, keys = self._scan(cursor, pattern)
            yield from keys
            if not cursor:
                return

    def get_or_compute(self, key: Data, compute: Callable[[], Data], ttl: TTL = None, *,
                       lease: float | timedelta = _compute.LEASE_SECONDS) -> bytes:
        """Return the value. If it is missing, one caller on the host computes and stores it.

        The others wait. One of them takes over if that caller raises, dies or takes longer than
        the lease. A value that the cache has no room for is returned all the same.
        """
        found = self._claim(key, ttl, lease)
        return found if isinstance(found, bytes) else _compute.resolve(found, compute)

    async def aget_or_compute(self, key: Data, compute: Callable[[], Awaitable[Data]],
                              ttl: TTL = None, *,
                              lease: float | timedelta = _compute.LEASE_SECONDS) -> bytes:
        """As get_or_compute(), for asyncio. The event loop runs on while this waits."""
        found = self._claim(key, ttl, lease)
        return found if isinstance(found, bytes) else await _compute.aresolve(found, compute)

    def memoize(self, ttl: TTL = None, *, name: str | None = None,
                key: Callable[..., Any] | None = None,
                lease: float | timedelta = _compute.LEASE_SECONDS) -> Memoizer:
        """Return a decorator that shares a function's results, pickled, by get-or-compute.

        A function is known by its file, line and text, or else by the name given here. key takes
        the function's arguments, and returns what tells its calls apart.
        """
        if callable(ttl):
            raise TypeError("memoize makes the decorator: write @cache.memoize()")
        return Memoizer(self, ttl, name, key, lease)
