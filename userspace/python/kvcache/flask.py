# SPDX-License-Identifier: MIT
"""A back end for Flask-Caching: CACHE_TYPE = "kvcache.flask.KVCache"."""

import functools
import pickle
from collections.abc import Mapping
from typing import Any

from flask_caching.backends.base import BaseCache

from ._backend import Store, fit, namespace, open_store
from ._values import dumps, loads


def _loads(data: bytes | None) -> Any:
    """By Flask-Caching's convention, a value that cannot be read is a miss."""
    try:
        return None if data is None else loads(data)
    except (pickle.PickleError, EOFError, ValueError):
        return None


class KVCache(BaseCache):
    """CACHE_OPTIONS may hold "path", the cache's device, and "copies", bytes for local copies."""

    def __init__(self, path: str | None = None, *, default_timeout: float = 300,
                 key_prefix: str | None = None, copies: int = 0) -> None:
        super().__init__(default_timeout)  # type: ignore[no-untyped-call]
        self._path = path
        self._copies = copies
        self._namespace = namespace("flask", key_prefix or "")

    @classmethod
    def factory(cls, app: Any, config: Mapping[str, Any], args: list[Any],
                kwargs: dict[str, Any]) -> "KVCache":
        return cls(*args, **{"key_prefix": config["CACHE_KEY_PREFIX"], **kwargs})

    @functools.cached_property
    def _store(self) -> Store:
        """Opened at first use, so that the flask command works on a host without the module."""
        return open_store(self._path, self._copies)

    def _key(self, key: str) -> str:
        return fit(f"{self._namespace}{key}")

    def _ttl(self, timeout: float | None) -> float | None:
        """To Flask-Caching, None is the default timeout, and 0 is for ever."""
        return (self.default_timeout if timeout is None else timeout) or None

    def get(self, key: str) -> Any:
        return _loads(self._store.cache.get(self._key(key)))

    def get_many(self, *keys: str) -> list[Any]:
        return [_loads(data) for data in self._store.cache.get_many(map(self._key, keys))]

    def has(self, key: str) -> bool:
        return self._store.cache.exists(self._key(key))

    def set(self, key: str, value: Any, timeout: float | None = None) -> bool:
        return self._store.set(self._key(key), dumps(value), self._ttl(timeout))

    def add(self, key: str, value: Any, timeout: float | None = None) -> bool:
        return self._store.add(self._key(key), dumps(value), self._ttl(timeout))

    def set_many(self, mapping: Mapping[str, Any], timeout: float | None = None) -> list[str]:
        failed = self._store.set_many(
            {self._key(key): dumps(value) for key, value in mapping.items()}, self._ttl(timeout))
        return [key for key in mapping if self._key(key) not in failed]

    def delete(self, key: str) -> bool:
        return self._store.cache.delete(self._key(key))

    def delete_many(self, *keys: str) -> list[str]:
        """The base class would stop at the first key that is missing."""
        return [key for key in keys if self.delete(key)]

    def clear(self) -> bool:
        """Delete the keys of this CACHE_KEY_PREFIX. Other programs keep theirs."""
        self._store.cache.delete_prefix(self._namespace)
        return True

    def inc(self, key: str, delta: int = 1) -> int | None:
        store, name = self._store, self._key(key)
        try:
            return store.cache.incr(name, delta, self._ttl(None))
        except OSError as error:
            store.discard(name, error)
            return None

    def dec(self, key: str, delta: int = 1) -> int | None:
        return self.inc(key, -delta)
