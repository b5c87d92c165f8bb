# SPDX-License-Identifier: GPL-2.0-only
"""The Django site that test_site.py runs under gunicorn."""

import os
import signal

from django.conf import settings
from django.core.cache import cache
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path
from django.views.decorators.cache import cache_page

settings.configure(
    CACHES={"default": {"BACKEND": "kvcache.django.KVCache", "OPTIONS": {"COPIES": 1 << 20}}},
    SESSION_ENGINE="django.contrib.sessions.backends.cache",
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware"],
    ALLOWED_HOSTS=["*"], ROOT_URLCONF=__name__, SECRET_KEY="test", USE_I18N=False)


def report(request):
    """The first worker to make the report never finishes it."""
    def make():
        if cache.incr("attempts") == 1:
            cache.set("stuck worker", os.getpid())
            signal.pause()
        return f"made by {os.getpid()}"

    return HttpResponse(cache.get_or_set("report", make))


def basket(request):
    request.session["items"] = request.session.get("items", 0) + 1
    return HttpResponse(request.session["items"])


@cache_page(3600)
def page(request):
    return HttpResponse(os.getpid())


urlpatterns = [path("report", report), path("basket", basket), path("page", page)]
application = get_wsgi_application()
# The master opens the cache as root. Its workers, which run as nobody, could not.
cache.set("attempts", 0)
