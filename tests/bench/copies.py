# SPDX-License-Identifier: GPL-2.0-only
"""What local copies save a reader, and what they cost a writer."""

from .boots import Job
from .report import Report, Target, ratio, side_by_side
from .section import Section
from .stores import COPIES_BYTES, POLICIES

ROWS = {
    "hot": "GET of a hot key", "hot-ttl": "GET of a hot key with a TTL",
    "zipf": "GET, Zipf 0.99", "uniform": "GET, uniform", "get": "plain GET",
    "set-beside": "SET while others keep copies", "set": "plain SET",
}


def targets_of(store: str, policy: str) -> list[Target]:
    yardsticks = {"empty ioctl": ("floor", "get"), "plain GET": (store, "get"),
                  "plain SET": (store, "set")}
    limits = [("hot", 0.35, "empty ioctl"), ("hot-ttl", 0.5, "empty ioctl"),
              ("zipf", 1, "empty ioctl"), ("uniform", 1.15, "plain GET"),
              ("set-beside", 1.05, "plain SET")]
    return [ratio(f"{ROWS[name]}: {policy} / {unit}", "≤", limit, (store, name), yardsticks[unit])
            for name, limit, unit in limits]


class Copies(Section):
    name = "copies"

    def jobs(self) -> list[Job]:
        return [Job("floor", "costs get", 1),
                *(Job(store, f"copies {COPIES_BYTES}", 30) for store in POLICIES)]

    def report(self) -> Report:
        table = side_by_side(self.figures, "instructions", [*POLICIES, "floor"],
                             [(title, name, 0) for name, title in ROWS.items()])
        return Report({"copies": table}, [
            target for store, policy in POLICIES.items() for target in targets_of(store, policy)])
