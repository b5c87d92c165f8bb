# SPDX-License-Identifier: MIT
"""A back end for Django's cache: CACHES = {"default": {"BACKEND": "kvcache.django.KVCache"}}."""

import functools
import re
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from asgiref.sync import sync_to_async
from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache, default_key_func
from django.core.exceptions import SynchronousOnlyOperation

from ._backend import KEY_CHARACTERS, Store, fit, namespace, open_store
from ._compute import LEASE_SECONDS, OwnKeyError
from ._values import dumps, loads

SESSION_KEY = re.compile(r"django\.contrib\.sessions\.cache[a-z0-9]{32}")
# A lease starts a little before its computation does.
LEASE_MARGIN_SECONDS = 1


async def _call(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call a function in the event loop, since a thread would cost far more than the call.

    Pickling a QuerySet runs its query, which Django allows only in a thread. Nothing has been
    written by then, so the call can be made again there.
    """
    try:
        return function(*args, **kwargs)
    except SynchronousOnlyOperation:
        return await sync_to_async(function)(*args, **kwargs)


def _async_form(name: str) -> Callable[..., Any]:
    async def method(self: "KVCache", *args: Any, **kwargs: Any) -> Any:
        return await _call(getattr(self, name), *args, **kwargs)

    method.__name__, method.__qualname__ = f"a{name}", f"KVCache.a{name}"
    return method


class KVCache(BaseCache):  # type: ignore[misc]
    """LOCATION is the cache's device, and OPTIONS["COPIES"] the bytes for local copies."""

    def __init__(self, location: str, params: dict[str, Any]) -> None:
        self._key_prefix, self._version = "", 1
        super().__init__(params)
        self._path = location or None
        self._copies = params.get("OPTIONS", {}).get("COPIES", 0)
        self._has_own_make_key = type(self).make_key is not BaseCache.make_key
        self._refused_session: str | None = None

    @functools.cached_property
    def _store(self) -> Store:
        """Opened at first use, so that manage.py works on a host without the module."""
        return open_store(self._path, self._copies)

    @property
    def key_prefix(self) -> str:
        return self._key_prefix

    @key_prefix.setter
    def key_prefix(self, prefix: str) -> None:
        self._key_prefix = prefix
        self._prepare_keys()

    @property
    def version(self) -> int:
        return self._version

    @version.setter
    def version(self, version: int) -> None:
        self._version = version
        self._prepare_keys()

    def _prepare_keys(self) -> None:
        """Work out the start of a key once, and again if a site changes tenant or version."""
        self._namespace = namespace("django", str(self._key_prefix))
        self._usual_start = f"{self._namespace}{self._version}:"

    def _key(self, key: Any, version: int | None) -> str:
        """Every key starts with the namespace, whatever KEY_FUNCTION does. clear() relies on it."""
        if self.key_func is not default_key_func or self._has_own_make_key:
            return fit(f"{self._namespace}{self.make_key(key, version)}")
        name = (self._usual_start if version is None else f"{self._namespace}{version}:") + str(key)
        return name if len(name) <= KEY_CHARACTERS else fit(name)

    def get_backend_timeout(self, timeout: Any = DEFAULT_TIMEOUT) -> Any:
        return self.default_timeout if timeout is DEFAULT_TIMEOUT else timeout

    def get(self, key: Any, default: Any = None, version: int | None = None) -> Any:
        name = self._key(key, version)
        data = self._store.cache.get(name)
        if data is not None:
            return loads(data)
        return {} if name == self._refused_session else default

    def set(self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT,
            version: int | None = None) -> None:
        ttl = self.default_timeout if timeout is DEFAULT_TIMEOUT else timeout
        self._store.set(self._key(key, version), dumps(value), ttl)

    def add(self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT,
            version: int | None = None) -> bool:
        """Return False if the cache refuses the value, unless that is a new session.

        Django would take False for a clash of random keys, try 10,000 more and fail the request.
        So the session counts as stored and then evicted. Until the request ends, get() finds it
        empty, because Django also fails a request that saves a session that has vanished.
        """
        name = self._key(key, version)
        if self._store.add(name, dumps(value), self.get_backend_timeout(timeout)):
            return True
        if not SESSION_KEY.fullmatch(str(key)) or self._store.cache.exists(name):
            return False
        self._refused_session = name
        return True

    def close(self, **kwargs: Any) -> None:
        """Django calls this at the end of each request."""
        self._refused_session = None

    def touch(self, key: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        return self._store.touch(self._key(key, version), self.get_backend_timeout(timeout))

    def delete(self, key: Any, version: int | None = None) -> bool:
        return self._store.cache.delete(self._key(key, version))

    def has_key(self, key: Any, version: int | None = None) -> bool:
        return self._store.cache.exists(self._key(key, version))

    def incr(self, key: Any, delta: Any = 1, version: int | None = None) -> Any:
        """The kernel's own counters would create a missing key, and add only 64-bit integers."""
        cache, name = self._store.cache, self._key(key, version)
        while True:
            data, seen = cache.get_versioned(name)
            if data is None:
                raise ValueError(f"Key {key!r} not found")
            total = loads(data) + delta
            try:
                if cache.cas(name, dumps(total), seen, keep_ttl=True):
                    return total
            except OSError as error:
                self._store.discard(name, error)
                raise ValueError(f"Key {key!r} was deleted, as its sum was not stored") from error

    def get_many(self, keys: Iterable[Any], version: int | None = None) -> dict[Any, Any]:
        keys = list(keys)
        found = self._store.cache.get_many([self._key(key, version) for key in keys])
        return {key: loads(data) for key, data in zip(keys, found) if data is not None}

    def set_many(self, data: Mapping[Any, Any], timeout: Any = DEFAULT_TIMEOUT,
                 version: int | None = None) -> list[Any]:
        keys = {self._key(key, version): key for key in data}
        failed = self._store.set_many({name: dumps(data[key]) for name, key in keys.items()},
                                      self.get_backend_timeout(timeout))
        return [key for name, key in keys.items() if name in failed]

    def delete_many(self, keys: Iterable[Any], version: int | None = None) -> None:
        self._store.cache.delete_many([self._key(key, version) for key in keys])

    def clear(self) -> None:
        """Delete the keys of this KEY_PREFIX, in all versions. Other programs keep theirs."""
        self._store.cache.delete_prefix(self._namespace)

    def _keep_if_late(self, name: str, started: float, data: bytes, ttl: float | None) -> bytes:
        """Store a value that took longer than its lease, as Django's own back ends would.

        A waiter has taken the lease over by now, and would lose it to the next in the same way.
        So a busy site would never get to store the value.
        """
        if time.monotonic() - started >= LEASE_SECONDS - LEASE_MARGIN_SECONDS:
            self._store.add(name, data, ttl)
        return data

    def get_or_set(self, key: Any, default: Any, timeout: Any = DEFAULT_TIMEOUT,
                   version: int | None = None) -> Any:
        """Only one worker calls a callable default, and the others wait for its value."""
        def compute() -> bytes:
            started = time.monotonic()
            return self._keep_if_late(name, started, dumps(default()), ttl)

        name, ttl = self._key(key, version), self.get_backend_timeout(timeout)
        if callable(default) and (ttl is None or ttl > 0):
            try:
                return loads(self._store.cache.get_or_compute(name, compute, ttl,
                                                              lease=LEASE_SECONDS))
            except OwnKeyError:
                pass  # Django's own back ends let a default ask for its key.
        return super().get_or_set(key, default, timeout, version)

    async def aget_or_set(self, key: Any, default: Any, timeout: Any = DEFAULT_TIMEOUT,
                          version: int | None = None) -> Any:
        async def compute() -> bytes:
            started = time.monotonic()
            return self._keep_if_late(name, started, await _call(dumps, default()), ttl)

        name, ttl = self._key(key, version), self.get_backend_timeout(timeout)
        if callable(default) and (ttl is None or ttl > 0):
            try:
                return loads(await self._store.cache.aget_or_compute(name, compute, ttl,
                                                                     lease=LEASE_SECONDS))
            except OwnKeyError:
                pass
        value = await self.aget(key, self._missing_key, version)
        if value is not self._missing_key:
            return value
        return await _call(self.get_or_set, key, default() if callable(default) else default,
                           timeout, version)

    async def aclear(self) -> None:
        await sync_to_async(self.clear)()

    aget = _async_form("get")
    aset = _async_form("set")
    aadd = _async_form("add")
    atouch = _async_form("touch")
    adelete = _async_form("delete")
    ahas_key = _async_form("has_key")
    aincr = _async_form("incr")
    adecr = _async_form("decr")
    aget_many = _async_form("get_many")
    aset_many = _async_form("set_many")
    adelete_many = _async_form("delete_many")
    aincr_version = _async_form("incr_version")
    adecr_version = _async_form("decr_version")
    aclose = _async_form("close")
