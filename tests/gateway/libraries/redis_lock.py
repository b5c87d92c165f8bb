# SPDX-License-Identifier: GPL-2.0-only
"""Usage: redis_lock.py 2|3 URL, where the number is the version of RESP"""
import sys

import redis  # type: ignore[import]

from worker import in_threads, serve


def lock_jobs(client):
    """For a client with lock(), get() and set(): redis-py's, or a cache of django-redis."""
    held = []

    def acquire(ttl_s):
        lock = client.lock("lock", timeout=ttl_s)
        if won := lock.acquire(blocking=False):
            held.append(lock)
        return [won]

    def as_owner(method, *arguments):
        try:
            method(*arguments)
        except redis.exceptions.LockNotOwnedError:
            return "not owned"
        return "done"

    def add_one(ttl_s):
        with client.lock("lock", timeout=ttl_s, sleep=0.05):
            count = int(client.get("count") or 0) + 1
            client.set("count", count, ttl_s)
        return count

    return {"acquire": acquire,
            "extend": lambda more_s: as_owner(held[-1].extend, more_s),
            "release": lambda: as_owner(held.pop().release),
            "count_under_lock": lambda calls, ttl_s: in_threads(calls, lambda: add_one(ttl_s))}


if __name__ == "__main__":
    serve(**lock_jobs(redis.Redis.from_url(sys.argv[2], protocol=int(sys.argv[1]))))
