# SPDX-License-Identifier: GPL-2.0-only
"""The interrupts that work on the cache sends to another, busy CPU."""

from .boots import Job
from .report import Report, Target, markdown, number
from .section import Section
from .stores import KVCACHE

HABITS = {"spins": "neighbour spins", "reads": "neighbour does GETs"}
KINDS = {"calls": "function calls", "reschedules": "reschedules"}
SIZES = [100, 4000]
# A title, a figure, its digits and the most function calls that it should cause.
ROWS = [*((f"10,000 SETs of {size:,} B", f"writes.{size}", 0, 15) for size in SIZES),
        ("one CONFIG SET", "config-set", 2, 0.05)]


class Neighbour(Section):
    """Reschedules have no target: they follow from where the scheduler wakes kernel threads."""
    name = "neighbour"
    guest_options = ["--cpus", "2"]

    def jobs(self) -> list[Job]:
        return [Job(KVCACHE, f"neighbour {habit} " + " ".join(map(str, SIZES)), 15)
                for habit in HABITS]

    def report(self) -> Report:
        table = markdown([["interrupts", *HABITS.values()], *(
            [f"{title}: {kind_title}",
             *(number(self.figures.get(KVCACHE, f"{habit}.{name}.{kind}"), digits)
               for habit in HABITS)]
            for kind, kind_title in KINDS.items() for title, name, digits, _ in ROWS)])
        return Report({"neighbour": table}, [
            Target(f"function calls for {title}: {column}", "≤", limit,
                   [(KVCACHE, f"{habit}.{name}.calls")], digits=digits)
            for title, name, digits, limit in ROWS for habit, column in HABITS.items()])
