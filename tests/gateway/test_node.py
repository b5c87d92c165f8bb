# SPDX-License-Identifier: GPL-2.0-only
"""node-redis and ioredis, which `make test SUITE=libraries` gets from npm."""
import test_clients


class Node(test_clients.ClientTest):
    def check(self, library):
        self.assertEqual(self.run_program("node", "build/node/clients.mjs", library, self.url()),
                         "")
        self.assertEqual(self.guest.sh("kvctl GET a"), "2\n")

    def test_node_redis(self):
        self.check("node-redis")

    def test_ioredis(self):
        self.check("ioredis")
