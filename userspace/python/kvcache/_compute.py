# SPDX-License-Identifier: MIT
"""Get-or-compute after a miss: waiting for another caller's value, or computing it."""

import selectors
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from io import FileIO

from ._kvcache import Claim
from ._types import Data

LEASE_SECONDS = 30
# A caller that finds the kernel's queues full is not woken, and asks again after this long.
RETRY_SECONDS = 0.25
REFUSAL_SECONDS = 60
REFUSALS_MAX = 1024

# While a cache refuses a key's value, its waiters would get no value, but only their turn to
# compute it, one at a time. So this process does not wait for these keys, until the time given.
_refusals: dict[tuple[int, bytes], float] = {}

# The claims that the running code is computing a value for, outermost first.
_computing: ContextVar[tuple[Claim, ...]] = ContextVar("kvcache.computing", default=())


class OwnKeyError(RecursionError):
    """The computation of a key asked for that key, and would have waited for itself."""


def resolve(claim: Claim, compute: Callable[[], Data]) -> bytes:
    with closing(claim):
        if _starts_waiting(claim) and (value := _wait(claim)) is not None:
            return value
        with _computing_for(claim):
            return _fill(claim, compute())


async def aresolve(claim: Claim, compute: Callable[[], Awaitable[Data]]) -> bytes:
    # Imported late, because asyncio takes longer to import than many a script takes to run.
    from ._asyncio import wait

    with closing(claim):
        if _starts_waiting(claim) and (value := await wait(claim)) is not None:
            return value
        with _computing_for(claim):
            return _fill(claim, await compute())


def _place(claim: Claim) -> tuple[int, bytes]:
    return claim.device, claim.key


def must_wait(claim: Claim) -> bool:
    return claim.must_wait and _refusals.get(_place(claim), 0) <= time.monotonic()


def _starts_waiting(claim: Claim) -> bool:
    for outer in _computing.get():
        if claim.must_wait and _place(outer) == _place(claim) and outer.holds_lease:
            raise OwnKeyError(f"computing {claim.key!r} needs that same key: use another for it")
    return must_wait(claim)


def _fill(claim: Claim, value: Data) -> bytes:
    held_lease = claim.holds_lease
    result = claim.fill(value)
    if claim.was_refused:
        if len(_refusals) >= REFUSALS_MAX:
            _refusals.clear()
        _refusals[_place(claim)] = time.monotonic() + REFUSAL_SECONDS
    elif held_lease:
        _refusals.pop(_place(claim), None)
    return result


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
        while (value := claim.ask(queue.fileno(), 0)) is None and must_wait(claim):
            selector.select(None if claim.is_queued else RETRY_SECONDS)
        return value
