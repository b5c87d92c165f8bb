# SPDX-License-Identifier: MIT
"""Storages for the rate limiter limits, and so for Flask-Limiter and SlowAPI.

Importing this module registers the URIs kvcache:// and async+kvcache://. A path after either names
the cache's device. A hit that cannot be counted raises OSError or, with wrap_exceptions,
limits.errors.StorageError.
"""

import asyncio
import math
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

import limits.aio.storage
import limits.storage
from limits.errors import ConfigurationError

from ._kvcache import WrongTypeError
from ._windows import Windows

# Releases before 4.1 have no sliding window, and expect times in whole seconds.
_IS_RECENT = hasattr(limits.storage, "SlidingWindowCounterSupport")

if TYPE_CHECKING or not _IS_RECENT:
    class _Sliding:
        pass

    _AsyncSliding = _Sliding
else:
    _Sliding = limits.storage.SlidingWindowCounterSupport
    _AsyncSliding = limits.aio.storage.SlidingWindowCounterSupport


def _timestamp(seconds: float) -> Any:
    return seconds if _IS_RECENT else math.ceil(seconds)


def _windows_at(uri: str | None) -> Windows:
    parts = urlsplit(uri or "")
    if parts.netloc or parts.query or parts.fragment:
        raise ConfigurationError(f"{uri!r} is more than a device's path: "
                                 "write kvcache:// or kvcache:///dev/kvcache-NAME")
    return Windows(unquote(parts.path) or None)


class KVCacheStorage(limits.storage.Storage, limits.storage.MovingWindowSupport, _Sliding):
    STORAGE_SCHEME = ["kvcache"]
    base_exceptions = (OSError, WrongTypeError)

    def __init__(self, uri: str | None = None, **options: Any) -> None:
        super().__init__(uri, **options)
        self._windows = _windows_at(uri)

    def incr(self, key: str, expiry: int, amount: int = 1, *,  # type: ignore[override]
             elastic_expiry: bool = False) -> int:
        return self._windows.incr(key, expiry, amount, elastic_expiry)

    def get(self, key: str) -> int:
        return self._windows.get(key)

    def get_expiry(self, key: str) -> Any:
        return _timestamp(self._windows.get_expiry(key))

    def acquire_entry(self, key: str, limit: int, expiry: int, amount: int = 1) -> bool:
        return self._windows.acquire_entry(key, limit, expiry, amount)

    def get_moving_window(self, key: str, limit: int, expiry: int) -> tuple[Any, int]:
        start, count = self._windows.get_moving_window(key, expiry)
        return _timestamp(start), count

    def acquire_sliding_window_entry(self, key: str, limit: int, expiry: int,
                                     amount: int = 1) -> bool:
        return self._windows.acquire_sliding_window_entry(key, limit, expiry, amount)

    def get_sliding_window(self, key: str, expiry: int) -> tuple[int, float, int, float]:
        return self._windows.get_sliding_window(key, expiry)

    def clear_sliding_window(self, key: str, expiry: int) -> None:
        self._windows.clear(key)

    def clear(self, key: str) -> None:
        self._windows.clear(key)

    def reset(self) -> int:
        return self._windows.reset()

    def check(self) -> bool:
        return self._windows.check()


class AsyncKVCacheStorage(limits.aio.storage.Storage, limits.aio.storage.MovingWindowSupport,
                          _AsyncSliding):
    STORAGE_SCHEME = ["async+kvcache"]
    base_exceptions = (OSError, WrongTypeError)

    def __init__(self, uri: str | None = None, **options: Any) -> None:
        super().__init__(uri, **options)
        self._storage = KVCacheStorage(uri)

    async def incr(self, key: str, expiry: int, amount: int = 1, *,  # type: ignore[override]
                   elastic_expiry: bool = False) -> int:
        return self._storage.incr(key, expiry, amount, elastic_expiry=elastic_expiry)

    async def get(self, key: str) -> int:
        return self._storage.get(key)

    async def get_expiry(self, key: str) -> Any:
        return self._storage.get_expiry(key)

    async def acquire_entry(self, key: str, limit: int, expiry: int, amount: int = 1) -> bool:
        return self._storage.acquire_entry(key, limit, expiry, amount)

    async def get_moving_window(self, key: str, limit: int, expiry: int) -> tuple[Any, int]:
        return self._storage.get_moving_window(key, limit, expiry)

    async def acquire_sliding_window_entry(self, key: str, limit: int, expiry: int,
                                           amount: int = 1) -> bool:
        return self._storage.acquire_sliding_window_entry(key, limit, expiry, amount)

    async def get_sliding_window(self, key: str, expiry: int) -> tuple[int, float, int, float]:
        return self._storage.get_sliding_window(key, expiry)

    async def clear_sliding_window(self, key: str, expiry: int) -> None:
        self._storage.clear(key)

    async def clear(self, key: str) -> None:
        self._storage.clear(key)

    async def reset(self) -> int:
        return await asyncio.to_thread(self._storage.reset)

    async def check(self) -> bool:
        return self._storage.check()
