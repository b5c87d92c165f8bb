# SPDX-License-Identifier: GPL-2.0-only
"""The stores that are compared, and where their servers are."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

KVCACHE = "kvcache"  # under allkeys-lru, as every store is unless it names a policy
ADAPTIVE = "kvcache:allkeys-adaptive"
LFU = "kvcache:allkeys-lfu"
RANDOM = "kvcache:allkeys-random"
REDIS_LFU = "redis:allkeys-lfu"
POLICIES = {KVCACHE: "LRU", ADAPTIVE: "adaptive"}  # those whose instructions are counted
COPIES_BYTES = 2 << 20  # for a handle that keeps local copies

TITLES = {
    KVCACHE: "kvcache LRU", ADAPTIVE: "kvcache adaptive", LFU: "kvcache LFU",
    RANDOM: "kvcache random", "gateway": "kvcache-gateway", "redis": "Redis",
    REDIS_LFU: "Redis LFU", "valkey": "Valkey", "memcached": "memcached", "bpf": "BPF map",
    "lmdb": "LMDB", "floor": "empty ioctl",
}
SERVERS = {"redis": "redis-server", "valkey": "valkey-server", "memcached": "memcached"}
SHORTHANDS = {
    "lru": {KVCACHE}, "adaptive": {ADAPTIVE}, "lfu": {LFU}, "random": {RANDOM},
    "kvcache": {KVCACHE, ADAPTIVE, LFU, RANDOM, "gateway"}, "redis": {"redis", REDIS_LFU},
    "peers": {"redis", REDIS_LFU, "valkey", "memcached", "bpf", "lmdb"},
    **{name: {name} for name in ("gateway", "valkey", "memcached", "bpf", "lmdb")},
}


def server_of(store: str) -> str | None:
    return SERVERS.get(store.partition(":")[0])


def search_path() -> str:
    """conda-forge's Redis comes before Debian's, and Valkey's alias for it after."""
    cache = Path(os.environ.get("KVCACHE_CACHE", Path.home() / ".cache/kvcache"))
    return f"{cache}/redis-8.8/bin:{os.environ['PATH']}:{cache}/valkey/bin"


def is_installed(store: str) -> bool:
    server = server_of(store)
    return not server or bool(shutil.which(server, path=search_path()))


def versions() -> dict[str, str]:
    """Of the servers that are installed, by store."""
    found = {}
    for store, server in SERVERS.items():
        if path := shutil.which(server, path=search_path()):
            banner = subprocess.check_output([path, "--version"], text=True)
            found[store] = re.findall(r"\d+\.\d+\.\d+", banner)[0]
    return found


def peers_line(installed: Mapping[str, str]) -> str:
    names = [f"{TITLES[store]} {version}" for store, version in installed.items()]
    return f"Peers: {', '.join(names)}.\n"
