# SPDX-License-Identifier: GPL-2.0-only
"""What a call costs from Node."""

from .language import Client, Language
from .stores import KVCACHE

BINDING = Client("kvcache for Node", KVCACHE, "kvcache", 30, "get,set,hot")
COPIES = Client("... with local copies", KVCACHE, "copies", 20, "hot")
IOREDIS = Client("ioredis to Redis", "redis", "ioredis", 50)
GATEWAY = Client("ioredis to the gateway", "gateway", "ioredis", 50)


class Node(Language):
    name = "node"
    command = "node tests/bench/clients/node.mjs"
    clients = [BINDING, COPIES, IOREDIS, GATEWAY]
    targets = [BINDING.cheaper_than(IOREDIS, "get", 18), BINDING.cheaper_than(IOREDIS, "set", 11)]
