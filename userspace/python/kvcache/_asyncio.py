# SPDX-License-Identifier: MIT
"""Waiting for leases in an asyncio event loop."""

import asyncio
import itertools
import os
from io import FileIO
from weakref import WeakValueDictionary

from ._compute import RETRY_SECONDS
from ._kvcache import Claim

READ_BYTES = 8192

# The queue of each process, event loop and cache. It keeps none of them alive.
_queues: "WeakValueDictionary[tuple[int, int, int], Queue]" = WeakValueDictionary()


class Queue:
    """The kernel's queue of waits for one loop and cache. It is open only while tasks wait."""

    def __init__(self, loop: asyncio.AbstractEventLoop, claim: Claim) -> None:
        self._loop = loop
        self._pid = os.getpid()
        self._file = FileIO(claim.open_queue())
        self._ids = itertools.count()
        self._waiters: dict[int, asyncio.Event] = {}
        loop.add_reader(self._file.fileno(), self._wake)

    @property
    def is_open(self) -> bool:
        return not self._file.closed

    def _wake(self) -> None:
        for wait_id in memoryview(self._file.read(READ_BYTES) or b"").cast("Q"):
            if wait_id in self._waiters:
                self._waiters[wait_id].set()

    def _close(self) -> None:
        # A forked child shares its parent's epoll instance, and must not take the queue out of it.
        if self._pid == os.getpid():
            self._loop.remove_reader(self._file.fileno())
        self._file.close()

    async def wait(self, claim: Claim) -> bytes | None:
        queue, wait_id = self._file.fileno(), next(self._ids)
        is_over = self._waiters[wait_id] = asyncio.Event()
        try:
            while (value := claim.ask(queue, wait_id)) is None and claim.must_wait:
                is_over.clear()
                await (is_over.wait() if claim.is_queued else asyncio.sleep(RETRY_SECONDS))
            return value
        finally:
            del self._waiters[wait_id]
            # The garbage collector may have closed the file first, if the task was abandoned.
            if self.is_open and self._waiters:
                claim.cancel_wait(queue, wait_id)
            elif self.is_open:
                self._close()


async def wait(claim: Claim) -> bytes | None:
    """Return the value, or None when it is this caller's turn to compute it."""
    loop = asyncio.get_running_loop()
    place = os.getpid(), id(loop), claim.device
    queue = _queues.get(place)
    if queue is None or not queue.is_open:
        queue = _queues[place] = Queue(loop, claim)
    return await queue.wait(claim)
