# SPDX-License-Identifier: GPL-2.0-only
"""Request traces: those of a folder, or seeded ones."""

import itertools
import lzma
import random
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .figures import OUTPUT

GENERATED_REQUESTS = 100_000
SUFFIX = re.compile(r"\.txt(\.xz)?$", re.IGNORECASE)


@dataclass
class Trace:
    name: str
    requests: list[int]  # keys are numbered from 0 as they first appear

    @classmethod
    def of(cls, name: str, keys: Iterable[Hashable]) -> "Trace":
        numbers: dict[Hashable, int] = {}
        return cls(name, [numbers.setdefault(key, len(numbers)) for key in keys])

    def capacities(self) -> list[int]:
        """5% and 20% of the distinct keys."""
        return sorted({max(1, (max(self.requests) + 1) // share) for share in (20, 5)})

    def write(self) -> Path:
        """Keys of one length make entries of one size, as the simulators assume."""
        path = OUTPUT / "traces" / f"{self.name}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{key:08}\n" for key in self.requests))
        return path


def read(path: Path) -> Trace:
    """Reads lines as kvctl replay does."""
    data = path.read_bytes()
    if path.suffix.lower() == ".xz":
        data = lzma.decompress(data)
    if b"\0" in data:
        raise ValueError(f"{path} is not plain text: decompress it, or convert it to UTF-8")
    lines = (line.strip() for line in data.removeprefix(b"\xef\xbb\xbf").splitlines())
    name = re.sub(r"[^A-Za-z0-9_-]", "_", SUFFIX.sub("", path.name))
    trace = Trace.of(name, filter(None, lines))
    if not trace.requests:
        raise ValueError(f"{path} holds no keys")
    return trace


def zipf(rng: random.Random, keys: int = 20_000) -> Iterator[int]:
    weights = list(itertools.accumulate(rank ** -0.9 for rank in range(1, keys + 1)))
    while True:
        yield from rng.choices(range(keys), cum_weights=weights, k=1000)


def with_scans(rng: random.Random) -> Iterator[int]:
    popular, once = zipf(rng, 10_000), itertools.count(-1, -1)
    while True:
        yield from itertools.islice(popular, 17_000)
        yield from itertools.islice(once, 3_000)


def with_loop(rng: random.Random) -> Iterator[int]:
    popular, loop = zipf(rng, 10_000), itertools.cycle(range(-2_000, 0))
    while True:
        yield next(loop if rng.random() < 0.4 else popular)


def newest_first(rng: random.Random) -> Iterator[int]:
    """New keys keep coming, and interest in each fades with its age."""
    for step, age in enumerate(zipf(rng, 5_000)):
        yield step // 8 - age


GENERATORS: dict[str, Callable[[random.Random], Iterator[int]]] = {
    "zipf": zipf, "scans": with_scans, "loop": with_loop, "news": newest_first,
}


def load(folder: Path | None) -> list[Trace]:
    if folder is None:
        return [Trace.of(name, itertools.islice(keys(random.Random(name)), GENERATED_REQUESTS))
                for name, keys in GENERATORS.items()]
    traces = [read(path) for path in sorted(folder.iterdir()) if SUFFIX.search(path.name)]
    if not traces:
        raise ValueError(f"{folder} has no *.txt or *.txt.xz files")
    if len({trace.name for trace in traces}) < len(traces):
        raise ValueError(f"two traces in {folder} have the same name: rename one")
    return traces
