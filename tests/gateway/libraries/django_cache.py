# SPDX-License-Identifier: GPL-2.0-only
"""Usage: django_cache.py django|django-redis URL"""
import sys

from django.conf import settings
from django.core.cache import cache

from redis_lock import lock_jobs
from worker import in_threads, serve

BACKENDS = {"django": "django.core.cache.backends.redis.RedisCache",
            "django-redis": "django_redis.cache.RedisCache"}

settings.configure(CACHES={"default": {"BACKEND": BACKENDS[sys.argv[1]], "LOCATION": sys.argv[2]}})
serve(set=cache.set, set_many=cache.set_many, get_many=cache.get_many,
      incr=lambda key, calls: in_threads(calls, lambda: cache.incr(key)), **lock_jobs(cache))
