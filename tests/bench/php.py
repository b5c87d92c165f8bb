# SPDX-License-Identifier: GPL-2.0-only
"""What a call costs from PHP."""

from dataclasses import replace
from pathlib import Path

from .boots import Job
from .language import Client, Language
from .stores import KVCACHE

BINDING = Client("kvcache for PHP", KVCACHE, "kvcache", 20, "get,set,hot")
COPIES = Client("... with local copies", KVCACHE, "copies", 15, "get,hot")
PHPREDIS = Client("phpredis to Redis", "redis", "phpredis", 30)
GATEWAY = Client("phpredis to the gateway", "gateway", "phpredis", 30)
APCU = Client("APCu", "floor", "apcu", 20, "get,set,hot")

PROGRAM = Path("tests/bench/clients/php.php")
SETUP = Path("build/tests/php/bench")  # php.ini and the extensions: see tests/php/build.mk


class Php(Language):
    name = "php"
    command = f"php -c {SETUP} {PROGRAM}"
    files = (PROGRAM, SETUP, Path("/usr/share/zoneinfo/UTC"))
    programs = ("php",)
    clients = [BINDING, COPIES, PHPREDIS, GATEWAY, APCU]
    targets = [BINDING.cheaper_than(PHPREDIS, "get", 18), BINDING.cheaper_than(PHPREDIS, "set", 8),
               COPIES.cheaper_than(APCU, "hot", 1)]

    def jobs(self) -> list[Job]:
        """A script cannot turn copies on, so that takes an option of php."""
        return [replace(job, arguments=job.arguments.replace(" -c ", " -d kvcache.copies=2M -c "))
                if client is COPIES else job for client, job in zip(self.clients, super().jobs())]
