# SPDX-License-Identifier: GPL-2.0-only
"""Hashes, sets, sorted sets and lists through the gateway, against Redis's."""

from .boots import Job
from .report import Report, markdown, number, ratio, side_by_side
from .section import Section
from .stores import TITLES

FEW, MANY = 100, 100_000
HASH = {"add": "HSET of a new field", "change": "HSET", "read": "HGET", "remove": "HDEL"}
ZSET = {"add": "ZADD of a new member", "read": "ZRANK", "remove": "ZREM"}
LIST = {"add": "LPUSH", "change": "LSET", "read": "LINDEX", "remove": "RPOP"}
# For each kind in guest/collections.c: its commands, and words to tell it from others.
KINDS = {
    "hash": (HASH, ""),
    "wide-hash": (HASH, ", 100 B values"),
    "set": ({"add": "SADD", "read": "SISMEMBER", "remove": "SREM"}, ""),
    "zset": ({**ZSET, "change": "ZADD of a new score"}, ""),
    "flat-zset": (ZSET, ", all scores equal"),
    "list": (LIST, ""),
    "wide-list": (LIST, ", 100 B elements"),
}
ROWS = {f"{kind}.{action}": title + words
        for kind, (titles, words) in KINDS.items() for action, title in titles.items()}
AGAINST_REDIS = ("HGET", "HSET", "SADD", "ZADD", "LPUSH")
# The title, and how many keys of how many elements are measured.
RAM = {
    "short-hash": ("a hash of 10 short fields", 20_000, 10),
    "set": (f"a set of {MANY:,}", 4, MANY),
    "zset": (f"a sorted set of {MANY:,}", 2, MANY),
}


class Collections(Section):
    name = "collections"
    servers = ["gateway", "redis"]

    def jobs(self) -> list[Job]:
        return [job for store in self.servers for job in (
            *(Job(store, f"elements {kind} {FEW} {MANY}", 25) for kind in KINDS),
            *(Job(store, f"collection-ram {kind} {keys} {size}", 40)
              for kind, (_, keys, size) in RAM.items()))]

    def report(self) -> Report:
        columns = [(store, size) for store in self.servers for size in (FEW, MANY)]
        costs = markdown([
            ["instructions", *(f"{TITLES[store]}, {size:,}" for store, size in columns)],
            *([title, *(number(self.figures.get(store, f"{name}.{size}"))
                        for store, size in columns)] for name, title in ROWS.items())])
        ram = side_by_side(self.figures, "bytes of RAM", self.servers,
                           [(title, f"{kind}.ram", 0) for kind, (title, _, _) in RAM.items()])
        return Report({"elements": costs, "collection-ram": ram}, [
            *(ratio(f"{title}: among {MANY:,} / among {FEW}", "≤", 4,
                    ("gateway", f"{name}.{MANY}"), ("gateway", f"{name}.{FEW}"))
              for name, title in ROWS.items()),
            *(ratio(f"{title}, among {FEW}: gateway / Redis", "≤", 1.5,
                    ("gateway", f"{name}.{FEW}"), ("redis", f"{name}.{FEW}"))
              for name, title in ROWS.items() if title.startswith(AGAINST_REDIS)),
            *(ratio(f"RAM for {title}: gateway / Redis", "≤", 1,
                    ("gateway", f"{kind}.ram"), ("redis", f"{kind}.ram"))
              for kind, (title, _, _) in RAM.items())])
