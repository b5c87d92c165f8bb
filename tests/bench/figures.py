# SPDX-License-Identifier: GPL-2.0-only
"""What a section has measured, kept from run to run."""

from collections.abc import Iterable
from pathlib import Path

OUTPUT = Path("build/bench")

# A store, such as "redis" or "kvcache:allkeys-lfu", and the name of a figure.
Key = tuple[str, str]


class Figures:
    """Each figure remembers its run, so that a comparison across runs is marked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: dict[Key, tuple[str, list[float]]] = {}
        for line in path.read_text().splitlines() if path.exists() else []:
            run, store, name, *values = line.split("\t")
            self.add(run, (store, name), map(float, values))

    def add(self, run: str, key: Key, values: Iterable[float]) -> None:
        self.rows[key] = run, list(values)

    def forget(self, stores: set[str]) -> None:
        self.rows = {key: row for key, row in self.rows.items() if key[0] not in stores}

    def save(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text("".join(
            "\t".join([run, *key, *(f"{value:.9g}" for value in values)]) + "\n"
            for key, (run, values) in self.rows.items()))

    def names(self, store: str) -> list[str]:
        return [name for owner, name in self.rows if owner == store]

    def series(self, store: str, name: str) -> list[float]:
        return self.rows.get((store, name), ("", []))[1]

    def get(self, store: str, name: str) -> float | None:
        return next(iter(self.series(store, name)), None)

    def is_old(self, key: Key) -> bool:
        return self.rows[key][0] != max(run for run, _ in self.rows.values())
