# SPDX-License-Identifier: GPL-2.0-only
"""Usage: python.py CLIENT

Makes calls from Python for tests/bench/guest/client.c, which describes the protocol. Each client
has its default settings. redis-py has no hiredis, which Debian's package only suggests.
"""

import itertools
import os
import random
import sys

KEYS = [f"key:{number:012}" for number in range(10_000)]
HOT_KEYS = 100
VALUE = b"v" * 100
COPIES_BYTES = 2 << 20
SOCKET = os.environ["KVBENCH_SOCKET"]

DJANGO_CACHES = {
    "django-kvcache": {"BACKEND": "kvcache.django.KVCache"},
    "django-redis": {"BACKEND": "django_redis.cache.RedisCache", "LOCATION": f"unix://{SOCKET}"},
    "django-locmem": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache",
                      "OPTIONS": {"MAX_ENTRIES": 2 * len(KEYS)}},
}


def open_client(label):
    if label in ("kvcache", "copies"):
        import kvcache
        return kvcache.Cache(copies=COPIES_BYTES if label == "copies" else 0)
    if label == "redis-py":
        import redis  # type: ignore[import]
        return redis.Redis(unix_socket_path=SOCKET)
    from django.conf import settings
    backend = DJANGO_CACHES[label.removesuffix("-proxy")]
    settings.configure(CACHES={"default": {**backend, "TIMEOUT": None}})
    from django.core.cache import cache, caches
    return cache if label.endswith("-proxy") else caches["default"]


def read(client, keys):
    for key in keys:
        if client.get(key) is None:
            sys.exit(f"{key} is missing")


def write(client, keys, value=VALUE):
    for key in keys:
        client.set(key, value)


def main():
    client = open_client(sys.argv[1])
    draw = random.Random(1).choices
    anywhere = itertools.cycle(draw(KEYS, k=1 << 16))
    hot = itertools.cycle(draw(KEYS[:HOT_KEYS], k=1 << 16))
    operations = {"get": (read, anywhere), "hot": (read, hot), "set": (write, anywhere)}
    write(client, KEYS)
    print("ready", flush=True)
    for line in sys.stdin:
        name, count = line.split()
        operation, keys = operations[name]
        operation(client, itertools.islice(keys, int(count)))
        print("done", flush=True)
    # Django does not report a write that fails.
    if any(client.get(key) != VALUE for key in KEYS[::50]):
        sys.exit("a value was lost or changed")


main()
