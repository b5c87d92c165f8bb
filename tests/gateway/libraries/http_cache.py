# SPDX-License-Identifier: GPL-2.0-only
"""Usage: http_cache.py URL

requests-cache, with every response in one hash. The site is an adapter, so no request is sent.
"""
import io
import sys

import redis  # type: ignore[import]
import requests  # type: ignore[import]
import requests_cache  # type: ignore[import]
import urllib3  # type: ignore[import]

from worker import serve

SITE = "http://site.invalid"


def page(url):
    return url.encode() * 500


class Site(requests.adapters.HTTPAdapter):
    def send(self, request, **_):
        return self.build_response(request, urllib3.HTTPResponse(
            io.BytesIO(page(request.url)), status=200, preload_content=False,
            request_url=request.url))


connection = redis.Redis.from_url(sys.argv[1])
backend = requests_cache.RedisCache(connection=connection)
# By default, only its redirects are kept in this way.
backend.responses = requests_cache.RedisHashDict("http_cache", "responses", connection)
session = requests_cache.CachedSession(backend=backend)
session.mount(SITE, Site())


def fetch(path):
    response = session.get(SITE + path)
    assert response.content == page(SITE + path)
    return "cached" if response.from_cache else "fetched"


serve(fetch=lambda paths: [fetch(path) for path in paths], clear=backend.clear,
      forget=lambda path: backend.delete(session.get(SITE + path).cache_key))
