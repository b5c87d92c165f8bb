# SPDX-License-Identifier: GPL-2.0-only
"""Real RAM: for each key, and against the cap."""

from pathlib import Path

from . import charts
from .boots import Job
from .report import Report, Target, side_by_side
from .section import Section
from .speed import POLICIES
from .stores import ADAPTIVE, KVCACHE

PEERS = ["redis", "valkey", "memcached"]
STORES = [*POLICIES, *PEERS]
HOUR_MS = 3_600_000


class Density(Section):
    name = "density"
    guest_options = ["--cpus", "1"]  # no clock is read, and plain emulation is faster
    keys_by_size = {100: 1_000_000, 32: 1_000_000, 1000: 200_000}
    kinds = {"plain": "", "ttl": ", with a TTL"}

    def jobs(self) -> list[Job]:
        return [Job(store, f"density {keys} {size} {ttl}", 20 if store in POLICIES else 33)
                for store in STORES for size, keys in self.keys_by_size.items()
                for ttl in (0, HOUR_MS) if store != ADAPTIVE or size == 100]

    def report(self) -> Report:
        rows = [(f"{size:,} B values{words}", f"bytes.{size}.{kind}", 1)
                for size in sorted(self.keys_by_size) for kind, words in self.kinds.items()]
        targets = [Target(f"bytes a key, 100 B values{self.kinds[kind]}: {policy}", "≤", limit,
                          [(store, f"bytes.100.{kind}")], digits=1)
                   for store, policy in POLICIES.items()
                   for kind, limit in (("plain", 160), ("ttl", 180))]
        for title, name, _ in rows:
            peers = [(peer, name) for peer in PEERS if self.figures.series(peer, name)]
            targets.append(Target(f"{title}: kvcache / the best peer", "<", 1,
                                  [(KVCACHE, name), *peers] if peers else [],
                                  lambda own, *others: own / min(others), 3))
        table = side_by_side(self.figures, "bytes of RAM a key", STORES, rows + [
            ("in all, after a flush of 1,000,000 keys", "flushed.100.ttl", 0)])
        return Report({"density": table}, targets)


class Cap(Section):
    name = "cap"
    # The new values' size: the cap in MiB, and how many are written.
    shifts = {2000: (64, 150_000), 400: (16, 100_000), 10_000: (16, 7_500), 100_000: (16, 750)}
    loads = {**{f"shift.{size}": f"shift to {size:,} B" for size in shifts}, "mixed": "mixed sizes"}

    def jobs(self) -> list[Job]:
        jobs = [Job(store, "tiny-cap", 2) for store in (*POLICIES, "redis")]
        for store in *POLICIES, "redis", "memcached":
            jobs += [Job(store, f"shift {cap} {size} {writes}",
                         cap * (0.7 if store in POLICIES else 1.4))
                     for size, (cap, writes) in self.shifts.items()]
            jobs.append(Job(store, "mixed-sizes 16", 6))
        return jobs

    def worst(self, store: str, title: str, bound: str, limit: float, figure: str,
              digits: int) -> Target:
        loads = [load for load in self.loads if load != "mixed" or figure not in ("hot", "held")]
        return Target(f"{title}, worst load: {POLICIES[store]}", bound, limit,
                      [(store, f"{load}.{figure}") for load in loads],
                      max if bound == "≤" else min, digits)

    def report(self) -> Report:
        measures = [("peak RAM / cap", "≤", 1.05, "ram", 3),
                    ("keys and values held / cap", "≥", 0.8, "held", 3),
                    ("hot old keys kept, %", "≥", 95, "hot", 1),
                    ("writes refused", "≤", 0, "refused", 0),
                    ("error of `used_memory`, %", "≤", 5, "error", 1)]
        rows = [(f"{load_title}: {title}", f"{load}.{figure}", digits)
                for title, _, _, figure, digits in measures
                for load, load_title in self.loads.items() if (load, figure) != ("mixed", "hot")]
        rows.append(("keys with TTLs held in 1mb", "tiny.keys", 0))
        targets = []
        for store, policy in POLICIES.items():
            targets += [self.worst(store, *measure) for measure in measures]
            targets.append(Target(f"keys with TTLs held in 1mb: {policy}", "≥", 4000,
                                  [(store, "tiny.keys")], digits=0))
        return Report({"cap": side_by_side(self.figures, "", STORES, rows)}, targets)

    def draw(self, folder: Path) -> None:
        with charts.panels(folder / "cap.svg", 2, 1.8) as (left, right):
            charts.bars(left, self.figures, STORES, "shift.2000.ram",
                        "Peak RAM / cap, as values grow to 2,000 B", 2)
            charts.bars(right, self.figures, STORES, "shift.2000.held",
                        "Keys and values held afterwards / cap", 2)
