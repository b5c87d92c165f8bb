# SPDX-License-Identifier: GPL-2.0-only
"""The four expiry modes beside Redis: lag, cost, dead memory and idle wake-ups."""

from pathlib import Path

from . import charts
from .boots import Job
from .report import Report, Target, markdown, number
from .section import Section
from .stores import KVCACHE

MODES = ["periodic", "timed", "sampled", "lazy"]
COLUMNS = {**{f"`{mode}`": (KVCACHE, mode) for mode in MODES}, "Redis": ("redis", "own")}
# A title, a figure, its unit and its digits.
ROWS = [
    ("burst: all gone after, ms", "burst.lag-ms", 1, 0),
    ("burst: dead keys left after 30 s", "burst.left", 1, 0),
    ("burst: background instructions in 30 s, millions", "burst.instructions", 1e6, 1),
    ("stream: dead keys held, mean", "steady.dead", 1, 0),
    ("stream: dead memory held, mean KiB", "steady.dead-bytes", 1024, 0),
    ("stream: background instructions a second, millions", "steady.instructions", 1e6, 1),
    ("lone key: gone after, worst of 20, ms", "lone.lag-ms", 1, 1),
    ("no TTLs: wake-ups a second", "idle.wakeups", 1, 1),
]


class Expiry(Section):
    name = "expiry"

    def jobs(self) -> list[Job]:
        modes = " ".join(MODES)
        return [Job(KVCACHE, f"expiry {modes}", 40), Job(KVCACHE, f"idle {modes}", 3),
                Job("redis", "expiry own", 45), Job("redis", "idle own", 2)]

    def cell(self, store: str, name: str, unit: float, digits: int) -> str:
        value = self.figures.get(store, name)
        return number(value and value / unit, digits).replace("never", "still held")

    def report(self) -> Report:
        table = markdown([["", *COLUMNS], *(
            [title, *(self.cell(store, f"{mode}.{name}", unit, digits)
                      for store, mode in COLUMNS.values())]
            for title, name, unit, digits in ROWS)])
        return Report({"expiry": table}, [
            Target("`periodic` has removed the burst, ms", "≤", 300,
                   [(KVCACHE, "periodic.burst.lag-ms")], digits=0),
            Target("`timed` has removed a lone key, ms", "≤", 10,
                   [(KVCACHE, "timed.lone.lag-ms")], digits=1),
            Target("wake-ups a second with no TTLs, worst mode", "≤", 0,
                   [(KVCACHE, f"{mode}.idle.wakeups") for mode in MODES], max, 1)])

    def draw(self, folder: Path) -> None:
        with charts.panels(folder / "expiry.svg", 1) as (axes,):
            for (title, (store, mode)), style in zip(COLUMNS.items(), ["-", "-", "-", "--", ":"]):
                axes.plot(self.figures.series(store, f"{mode}.burst.times-ms"),
                          self.figures.series(store, f"{mode}.burst.dead"), style,
                          label=title.strip("`"))
            axes.set(xscale="log", xlabel="ms after the deadline", ylabel="dead keys held",
                     title="50,000 untouched keys expire together among 500,000")
            axes.legend()
