# SPDX-License-Identifier: GPL-2.0-only
"""Two guests behind twemproxy, with the configuration that is shipped."""
import os
import tempfile

from guest import MAIN_PORT, PASSWORD, SOCKET, GatewayTest, Guest, free_ports, wait_until
from resp import OK, Client, Error


class Proxy(GatewayTest):
    def write_configuration(self, port, second):
        with open("userspace/gateway/nutcracker.yml", encoding="utf-8") as shipped:
            text = shipped.read()
        for example, ours in [("192.0.2.1:6379", f"127.0.0.1:{self.guest.port}"),
                              ("192.0.2.2:6379", f"127.0.0.1:{second.port}"),
                              (":22121", f":{port}"), ("change-me", PASSWORD),
                              ("timeout: 1000", "timeout: 30000")]:
            self.assertIn(example, text)
            text = text.replace(example, ours)
        path = os.path.join(self.enterContext(tempfile.TemporaryDirectory()), "nutcracker.yml")
        with open(path, "w", encoding="utf-8") as configuration:
            configuration.write(text)
        return path

    def start_proxy(self, second):
        port, stats_port = free_ports(2)
        self.start_on_host("nutcracker", "-c", self.write_configuration(port, second),
                           "-a", "127.0.0.1", "-s", str(stats_port), "-o", os.devnull)
        client = wait_until(lambda: Client(port), "nutcracker", ConnectionRefusedError)
        self.addCleanup(client.close)
        self.assertEqual(client("AUTH", PASSWORD), OK)
        return client

    def test_keys_spread_and_one_host_outlives_the_other(self):
        second = Guest("gateway-second", ["--cpus", "1", "--ram", "256"])
        self.addCleanup(second.stop)
        second.wait_for_boot()
        second.start_network_gateway(MAIN_PORT, f"--unixsocket {SOCKET}")
        proxy = self.start_proxy(second)
        keys = [b"user:%d" % i for i in range(200)]
        self.assertEqual(proxy.pipeline([["SET", key, key] for key in keys]), [OK] * len(keys))
        self.assertEqual(proxy("MGET", *keys), keys)
        here = self.client("KEYS", "*")
        there = second.sh("kvctl KEYS '*'").encode().split()
        self.assertEqual(sorted(here + there), sorted(keys))
        self.assertGreater(min(len(here), len(there)), 60)

        second.stop()
        self.assertIsInstance(proxy("GET", there[0]), Error)
        self.assertEqual(proxy.pipeline([["GET", key] for key in here]), here)
