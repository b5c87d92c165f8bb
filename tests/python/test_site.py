# SPDX-License-Identifier: GPL-2.0-only
"""A Django site under gunicorn, with several workers that get killed."""

import http.client
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

from support import CacheTest, in_thread, wait_queues, wait_until

WORKERS = 3


class Site(CacheTest):
    def setUp(self):
        super().setUp()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.address = listener.getsockname()
            self.master = subprocess.Popen(
                [sys.executable, "-m", "gunicorn", "--bind", f"fd://{listener.fileno()}",
                 "--workers", str(WORKERS), "--preload", "--user", "nobody", "--timeout", "0",
                 "--log-level", "error", "--pythonpath", Path(__file__).parent, "shop"],
                pass_fds=[listener.fileno()])
        self.addCleanup(self.master.wait)
        self.addCleanup(self.master.send_signal, signal.SIGQUIT)

    def workers(self):
        pid = self.master.pid
        return set(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))

    def get(self, path, cookie=""):
        connection = http.client.HTTPConnection(*self.address)
        self.addCleanup(connection.close)
        connection.request("GET", path, headers={"Cookie": cookie})
        response = connection.getresponse()
        self.assertEqual(response.status, 200)
        return response.read().decode(), response.getheader("Set-Cookie", "").partition(";")[0]

    def test_the_site_outlives_its_workers(self):
        page = self.get("/page")
        items, session = self.get("/basket")

        doomed = in_thread(self.get, "/report")
        stuck = int(wait_until(lambda: self.cache.get("django::1:stuck worker")))
        waiting = [in_thread(self.get, "/report") for _ in range(WORKERS - 1)]
        wait_until(lambda: sum(map(wait_queues, self.workers())) == WORKERS - 1)
        others = self.workers() - {stuck}
        os.kill(stuck, signal.SIGKILL)
        self.assertRaises(ConnectionError, doomed.result)
        report, = {future.result()[0] for future in waiting}
        self.assertIn(report, [f"made by {pid}" for pid in others])
        self.assertEqual(self.cache.get("django::1:attempts"), b"2")

        for pid in others:
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not others & self.workers())
        self.assertEqual((items, self.get("/basket", session)[0]), ("1", "2"))
        self.assertEqual((self.get("/page"), self.get("/report")[0]), (page, report))
