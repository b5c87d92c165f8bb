# SPDX-License-Identifier: MIT
"""Get-or-compute after a miss: waiting for another caller's value, or computing it."""

import selectors
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from io import FileIO

from ._kvcache import Claim
from ._types import Data

LEASE_SECONDS = 30
# A caller that finds the kernel's queues full is not woken, and asks again after this long.
RETRY_SECONDS = 0.25

# The claims that the running code is computing a value for, outermost first.
_computing: ContextVar[tuple[Claim, ...]] = ContextVar("kvcache.computing", default=())


class OwnKeyError(RecursionError):
    """The computation of a key asked for that key, and would have waited for itself."""


def resolve(claim: Claim, compute: Callable[[], Data]) -> bytes:
    with closing(claim):
        if _starts_waiting(claim) and (value := _wait(claim)) is not None:
            return value
        with _computing_for(claim):
            return claim.fill(compute())


async def aresolve(claim: Claim, compute: Callable[[], Awaitable[Data]]) -> bytes:
    # Imported late, because asyncio takes longer to import than many a script takes to run.
    from ._asyncio import wait

    with closing(claim):
        if _starts_waiting(claim) and (value := await wait(claim)) is not None:
            return value
        with _computing_for(claim):
            return claim.fill(await compute())


def _place(claim: Claim) -> tuple[int, bytes]:
    return claim.device, claim.key


def _starts_waiting(claim: Claim) -> bool:
    for outer in _computing.get():
        if claim.must_wait and _place(outer) == _place(claim) and outer.holds_lease:
            raise OwnKeyError(f"computing {claim.key!r} needs that same key: use another for it")
    return claim.must_wait


@contextmanager
def _computing_for(claim: Claim) -> Iterator[None]:
    token = _computing.set((*_computing.get(), claim))
    try:
        yield
    finally:
        try:
            _computing.reset(token)
        except ValueError:
            pass  # The garbage collector is ending an abandoned task, from another context.


def _wait(claim: Claim) -> bytes | None:
    """Return the value, or None when it is this caller's turn to compute it.

    This sleeps in a selector and not in the lease's own call, so that gevent can run the greenlet
    that holds the lease.
    """
    with FileIO(claim.open_queue()) as queue, selectors.DefaultSelector() as selector:
        selector.register(queue, selectors.EVENT_READ)
        while (value := claim.ask(queue.fileno(), 0)) is None and claim.must_wait:
            selector.select(None if claim.is_queued else RETRY_SECONDS)
        return value
