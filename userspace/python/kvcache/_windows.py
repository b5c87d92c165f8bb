# SPDX-License-Identifier: MIT
"""The counts behind three ways to limit a rate, with the methods of a storage of limits.

A fixed window is a counter. Each of the others is one value, changed by compare-and-swap, so no
number of processes can get past a limit together. Times are Unix times, as limits has them.
"""

import functools
import math
import struct
import time
from array import array
from bisect import bisect_right

from ._backend import fit, open_store
from ._cache import Cache

PREFIX = "limits:"
FIXED, MOVING, SLIDING = (f"{PREFIX}{kind}:" for kind in ("fixed", "moving", "sliding"))

# When the current window ends, the previous window's count, and the current one's.
SLIDING_STATE = struct.Struct("dqq")


def _hits_since(data: bytes | None, start: float) -> "array[float]":
    """A moving window holds the time and the cost of each hit in turn, oldest first."""
    hits = array("d", data or b"")
    return hits[2 * bisect_right(hits[::2], start):]


def _slide(data: bytes | None, now: float, expiry: float) -> tuple[float, int, int]:
    """Return a sliding window's state as it is now. The first window starts with the first hit."""
    if data:
        end, previous, current = SLIDING_STATE.unpack(data)
        if now < end:
            return min(end, now + expiry), previous, current
        if now < end + expiry:
            return end + expiry, current, 0
    return now + expiry, 0, 0


class Windows:
    def __init__(self, path: str | None) -> None:
        self._path = path

    @functools.cached_property
    def _cache(self) -> Cache:
        """Opened at first use, where a limiter expects the errors of its storage."""
        return open_store(self._path, 0).cache

    def incr(self, key: str, expiry: float, amount: int, elastic_expiry: bool) -> int:
        count = self._cache.incr(fit(FIXED + key), amount, expiry)
        if elastic_expiry:
            self._cache.expire(fit(FIXED + key), expiry)
        return count

    def get(self, key: str) -> int:
        return int(self._cache.get(fit(FIXED + key)) or 0)

    def get_expiry(self, key: str) -> float:
        return (self._cache.ttl(fit(FIXED + key)) or 0) + time.time()

    def acquire_entry(self, key: str, limit: int, expiry: float, amount: int) -> bool:
        name = fit(MOVING + key)
        while True:
            data, version = self._cache.get_versioned(name)
            now = time.time()
            hits = _hits_since(data, now - expiry)
            if sum(hits[1::2]) + amount > limit:
                return False
            if amount <= 0:
                return True
            # The hits must stay in order even if the clock is set back.
            hits.extend((max(now, hits[-2]) if hits else now, amount))
            if self._cache.cas(name, hits.tobytes(), version, expiry):
                return True

    def get_moving_window(self, key: str, expiry: float) -> tuple[float, int]:
        data, now = self._cache.get(fit(MOVING + key)), time.time()
        hits = _hits_since(data, now - expiry)
        return hits[0] if hits else now, int(sum(hits[1::2]))

    def acquire_sliding_window_entry(self, key: str, limit: int, expiry: float,
                                     amount: int) -> bool:
        name = fit(SLIDING + key)
        while True:
            data, version = self._cache.get_versioned(name)
            now = time.time()
            end, previous, current = _slide(data, now, expiry)
            if math.floor(previous * (end - now) / expiry) + current + amount > limit:
                return False
            state = SLIDING_STATE.pack(end, previous, current + amount)
            if self._cache.cas(name, state, version, end - now + expiry):
                return True

    def get_sliding_window(self, key: str, expiry: float) -> tuple[int, float, int, float]:
        data, now = self._cache.get(fit(SLIDING + key)), time.time()
        end, previous, current = _slide(data, now, expiry)
        return previous, end - now if previous else 0, current, end - now + expiry

    def clear(self, key: str) -> None:
        self._cache.delete_many(fit(kind + key) for kind in (FIXED, MOVING, SLIDING))

    def reset(self) -> int:
        return self._cache.delete_prefix(PREFIX)

    def check(self) -> bool:
        """A cache that cannot count is not healthy, so this writes."""
        try:
            self._cache.set(f"{PREFIX}check", b"", 1)
            self._cache.delete(f"{PREFIX}check")
        except OSError:
            return False
        return True
