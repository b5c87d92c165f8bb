# SPDX-License-Identifier: GPL-2.0-only
"""Usage: rate_limits.py fixed-window|sliding-window-counter|moving-window URL"""
import sys

import flask
import flask_limiter
import limits

from worker import in_threads, serve

strategy, url = sys.argv[1:]
storage = limits.storage.storage_from_string(url)
limiter = limits.strategies.STRATEGIES[strategy](storage)


def hit(calls, limit, window_s):
    rate = limits.RateLimitItemPerSecond(limit, window_s)
    return in_threads(calls, lambda: limiter.hit(rate, "visitor"))


def remaining(limit, window_s):
    rate = limits.RateLimitItemPerSecond(limit, window_s)
    return [limiter.get_window_stats(rate, "visitor").remaining]


def request(calls, limit, window_s):
    app = flask.Flask(__name__)
    app.add_url_rule("/", "page", lambda: "hello")
    flask_limiter.Limiter(lambda: "visitor", app=app, storage_uri=url, strategy=strategy,
                          default_limits=[f"{limit} per {window_s} seconds"], headers_enabled=True)
    return in_threads(calls, lambda: app.test_client().get("/").status_code)


serve(hit=hit, remaining=remaining, reset=storage.reset, request=request)
