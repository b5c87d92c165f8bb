# SPDX-License-Identifier: GPL-2.0-only
"""What a call costs from Node."""

from pathlib import Path

from .language import Client, Language
from .stores import KVCACHE

FOLDER = Path("build/tests/bench-node")  # from "make bench-client-node"

BINDING = Client("kvcache for Node", KVCACHE, "kvcache", 30, "get,set,hot")
COPIES = Client("... with local copies", KVCACHE, "copies", 20, "hot")
IOREDIS = Client("ioredis to Redis", "redis", "ioredis", 50)
GATEWAY = Client("ioredis to the gateway", "gateway", "ioredis", 50)


class Node(Language):
    name = "node"
    command = f"node {FOLDER}/node.mjs"
    files = (FOLDER,)
    programs = ("node",)
    clients = [BINDING, COPIES, IOREDIS, GATEWAY]
    targets = [BINDING.cheaper_than(IOREDIS, "get", 18), BINDING.cheaper_than(IOREDIS, "set", 11)]
