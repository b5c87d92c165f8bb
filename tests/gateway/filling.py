# SPDX-License-Identifier: GPL-2.0-only
"""The same job as a command for each type of collection."""
TYPES = ["hash", "set", "zset", "list"]


def add(kind, key, members):
    """A field's value and a member's score are 1. A list grows at its tail."""
    if kind == "hash":
        return ["HSET", key, *[word for member in members for word in (member, 1)]]
    if kind == "zset":
        return ["ZADD", key, *[word for member in members for word in (1, member)]]
    return ["SADD" if kind == "set" else "RPUSH", key, *members]


def fill(kind, key, size, prefix="m"):
    return add(kind, key, [f"{prefix}:{i}" for i in range(size)])


def remove(kind, key, *members):
    """A list loses as many elements from its head."""
    if kind == "list":
        return ["LPOP", key, len(members)]
    return [{"hash": "HDEL", "set": "SREM", "zset": "ZREM"}[kind], key, *members]


def count(kind, key):
    return [{"hash": "HLEN", "set": "SCARD", "zset": "ZCARD", "list": "LLEN"}[kind], key]


def read_all(kind, key):
    return {"hash": ["HGETALL", key], "set": ["SMEMBERS", key], "list": ["LRANGE", key, 0, -1],
            "zset": ["ZRANGE", key, 0, -1, "WITHSCORES"]}[kind]


def members_of(kind, reply):
    """For a reply in RESP2 to read_all(), or the second part of one to a scan."""
    return reply[::2] if kind in ("hash", "zset") else reply


def scan_name(kind):
    return kind[0].upper() + "SCAN"
