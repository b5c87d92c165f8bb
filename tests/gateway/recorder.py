# SPDX-License-Identifier: GPL-2.0-only
"""A proxy on loopback that notes the error replies that pass through it."""
import contextlib
import socket
import socketserver
import threading

from resp import Client


class Recorder(socketserver.ThreadingTCPServer):
    """Leads from self.port to a port or a Unix socket, and adds each error to a set."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, target, errors):
        super().__init__(("127.0.0.1", 0), Connection)
        self.target, self.errors, self.port = target, errors, self.server_address[1]
        threading.Thread(target=self.serve_forever, args=[0.02]).start()

    def server_close(self):
        self.shutdown()
        super().server_close()


class Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.closing(Client(self.server.target)) as target:
            target.socket.settimeout(None)
            threading.Thread(target=self.pass_requests, args=[target], daemon=True).start()
            with contextlib.suppress(OSError):
                self.pass_replies(target)
            with contextlib.suppress(OSError):
                self.request.shutdown(socket.SHUT_RDWR)

    def pass_requests(self, target):
        with contextlib.suppress(OSError):
            while data := self.request.recv(65536):
                target.send(data)
        with contextlib.suppress(OSError):
            target.socket.shutdown(socket.SHUT_WR)

    def pass_replies(self, target):
        """Each member of an array or a map starts a line, so nesting needs no attention."""
        for line in target.input:
            kind, text, body = line[:1], line[1:-2], b""
            if kind in b"$=!" and text != b"-1":
                body = target.input.read(int(text) + 2)
                text = body[:-2]
            if kind in b"-!":
                self.server.errors.add(text.decode("latin-1"))
            self.request.sendall(line + body)
