# SPDX-License-Identifier: GPL-2.0-only
"""What a call costs from Python, and from Django's cache."""

from pathlib import Path

from .language import Client, Language
from .stores import KVCACHE

BINDING = Client("kvcache for Python", KVCACHE, "kvcache", 20, "get,set,hot")
COPIES = Client("... with local copies", KVCACHE, "copies", 15, "hot")
REDIS_PY = Client("redis-py to Redis", "redis", "redis-py", 40)
GATEWAY = Client("redis-py to the gateway", "gateway", "redis-py", 40)
DJANGO = Client("Django with kvcache", KVCACHE, "django-kvcache", 30)
DJANGO_REDIS = Client("Django with django-redis", "redis", "django-redis", 60)
LOCMEM = Client("Django with LocMemCache", "floor", "django-locmem", 30)
# The rows above call caches["default"]. django.core.cache.cache looks that up again at each call.
PROXIED = [Client(f"{client.title}, through the `cache` proxy", client.store,
                  f"{client.label}-proxy", client.seconds)
           for client in (DJANGO, DJANGO_REDIS, LOCMEM)]

PYTHON = Path("build/tests/python/debian")
PACKAGE = Path("build/python/package")
PROGRAM = Path("tests/bench/clients/python.py")


class Python(Language):
    name = "python"
    command = f"env PYTHONPATH={PACKAGE} {PYTHON}/bin/python3 {PROGRAM}"
    files = (PYTHON, PACKAGE, PROGRAM, Path("/usr/share/zoneinfo"))  # Django needs time zones
    clients = [BINDING, COPIES, REDIS_PY, GATEWAY, DJANGO, DJANGO_REDIS, LOCMEM, *PROXIED]
    targets = [
        BINDING.cheaper_than(REDIS_PY, "get", 40), BINDING.cheaper_than(REDIS_PY, "set", 20),
        DJANGO.cheaper_than(DJANGO_REDIS, "get", 15), DJANGO.cheaper_than(DJANGO_REDIS, "set", 12),
        DJANGO.cheaper_than(LOCMEM, "get", 1)]
