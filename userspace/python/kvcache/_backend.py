# SPDX-License-Identifier: MIT
"""What the back ends for frameworks share: their handles, long keys, and writes that fail."""

import functools
import logging
import math
import time
from collections.abc import Mapping
from hashlib import sha256

from ._cache import Cache
from ._kvcache import VALUE_MAX

# At up to four bytes each, this many characters and a digest fit in the kernel's 4096 bytes.
KEY_CHARACTERS = 1000
PREFIX_CHARACTERS = 500
LOG_INTERVAL_SECONDS = 60

logger = logging.getLogger("kvcache")


def fit(key: str) -> str:
    """Shorten a key that may be too long for the kernel. A URL can make one so."""
    if len(key) <= KEY_CHARACTERS:
        return key
    return key[:KEY_CHARACTERS] + sha256(key.encode()).hexdigest()


def namespace(framework: str, prefix: str) -> str:
    """Return the start of a back end's keys, which starts those of no other prefix."""
    escaped = prefix.replace("%", "%25").replace(":", "%3A")
    if len(escaped) > PREFIX_CHARACTERS:
        raise ValueError(f"the key prefix is too long: keep it to {PREFIX_CHARACTERS} characters")
    return f"{framework}:{escaped}:"


class Store:
    """A cache whose writes report a failure and do not raise it.

    A write that fails deletes its key, so that nobody goes on reading what it was to replace.
    A ttl of 0 or less means that the value has expired already.
    """

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self._logged_at = -math.inf

    def set(self, key: str, data: bytes, ttl: float | None) -> bool:
        if ttl is not None and ttl <= 0:
            self.cache.delete(key)
            return True
        try:
            self.cache.set(key, data, ttl)
        except (OSError, ValueError) as error:
            self._check_refusal(error, data)
            self.discard(key, error)
            return False
        return True

    def add(self, key: str, data: bytes, ttl: float | None) -> bool:
        if ttl is not None and ttl <= 0:
            return not self.cache.exists(key)
        try:
            return self.cache.add(key, data, ttl)
        except (OSError, ValueError) as error:
            self._check_refusal(error, data)
            self._log(error)
            return False

    def set_many(self, items: Mapping[str, bytes], ttl: float | None) -> frozenset[str]:
        """Return the keys that failed."""
        try:
            self.cache.set_many(items, ttl)
        except (OSError, ValueError):
            return frozenset(key for key, data in items.items() if not self.set(key, data, ttl))
        return frozenset()

    def touch(self, key: str, ttl: float | None) -> bool:
        if ttl is not None and ttl <= 0:
            return self.cache.delete(key)
        try:
            return self.cache.expire(key, ttl)
        except OSError as error:
            self.discard(key, error)
            return False

    def discard(self, key: str, error: Exception) -> None:
        """Delete a key that could not be written."""
        self.cache.delete(key)
        self._log(error)

    @staticmethod
    def _check_refusal(error: Exception, data: bytes) -> None:
        """Raise an error that is the caller's mistake, such as a TTL that is no number."""
        if isinstance(error, ValueError) and len(data) <= VALUE_MAX:
            raise error

    def _log(self, error: Exception) -> None:
        now = time.monotonic()
        if now - self._logged_at >= LOG_INTERVAL_SECONDS:
            self._logged_at = now
            logger.warning("a write to the cache failed (logged once a minute): %s", error)


@functools.cache
def open_store(path: str | None, copies: int) -> Store:
    """Return the process's one store with these settings. Django makes a back end per request."""
    return Store(Cache(path, copies=copies))
