# SPDX-License-Identifier: GPL-2.0-only
"""What a call costs from PHP."""

from .language import Client, Language
from .stores import KVCACHE

BINDING = Client("kvcache for PHP", KVCACHE, "kvcache", 20, "get,set,hot")
COPIES = Client("... with local copies", KVCACHE, "copies", 15, "get,hot")
PHPREDIS = Client("phpredis to Redis", "redis", "phpredis", 30)
GATEWAY = Client("phpredis to the gateway", "gateway", "phpredis", 30)
APCU = Client("APCu", "floor", "apcu", 20, "get,set,hot")


class Php(Language):
    name = "php"
    command = "php tests/bench/clients/php.php"
    clients = [BINDING, COPIES, PHPREDIS, GATEWAY, APCU]
    targets = [BINDING.cheaper_than(PHPREDIS, "get", 18), BINDING.cheaper_than(PHPREDIS, "set", 8),
               COPIES.cheaper_than(APCU, "hot", 1)]
