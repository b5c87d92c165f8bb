# SPDX-License-Identifier: GPL-2.0-only
"""The Python side of Worker in test_libraries.py."""
import json
import sys
from concurrent.futures import ThreadPoolExecutor


def in_threads(calls, function):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda _: function(), range(calls)))


def serve(**jobs):
    print(json.dumps("ready"), flush=True)
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(jobs[name](*arguments)), flush=True)
