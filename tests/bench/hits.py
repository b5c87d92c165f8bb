# SPDX-License-Identifier: GPL-2.0-only
"""Hit ratios: on traces, at equal RAM, and on patterns that trouble a policy."""

import csv
import operator
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean

from . import charts, simulate, traces
from .boots import Job
from .figures import Key
from .report import Report, Target, markdown, number, side_by_side
from .section import Section
from .stores import ADAPTIVE, COPIES_BYTES, KVCACHE, LFU, RANDOM, REDIS_LFU, TITLES

POLICIES = [ADAPTIVE, KVCACHE, LFU]
SIMULATED = {"exact_lru": "exact LRU", "sampled_lru": "sampled LRU", "sampled_lfu": "sampled LFU",
             "s3fifo": "S3-FIFO", "arc": "ARC", "wtinylfu": "W-TinyLFU"}


def given_ratios(folder: Path | None) -> dict[tuple[str, str], dict[str, str]]:
    """A folder's hit-ratios.csv, by trace and capacity, saves simulating those rows."""
    if not folder or not (folder / "hit-ratios.csv").exists():
        return {}
    with (folder / "hit-ratios.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file)
        if not {"trace", "capacity"} <= set(rows.fieldnames or []):
            raise ValueError(f"{file.name} needs the comma-separated columns trace and capacity")
        return {(row["trace"], row["capacity"]): row for row in rows}


def hit_table(section: Section, rows: dict[str, list[str]], header: list[str],
              columns: dict[str, str]) -> str:
    """A row for each trace, and their mean."""
    ratios = [[section.figures.get(store, f"{row}.hits") for row in rows] for store in columns]
    means = [mean(value or 0 for value in column) if column and None not in column else None
             for column in ratios]
    return markdown([
        [*header, *columns.values()],
        *([*titles, *(number(value, 1) for value in values)]
          for titles, values in zip(rows.values(), zip(*ratios))),
        ["mean", *[""] * (len(header) - 1), *(number(value, 1) for value in means)]])


def of_differences(summary: Callable[[list[float]], float]) -> Callable[..., float]:
    """A formula for figures that come in pairs."""
    return lambda *ratios: summary(list(map(operator.sub, ratios[::2], ratios[1::2])))


def gap(title: str, bound: str, limit: float, rows: list[str], pair: tuple[str, str],
        summary: Callable[[list[float]], float]) -> Target:
    """A target on the differences, row by row, between two stores' hit ratios."""
    return Target(title, bound, limit, [(store, f"{row}.hits") for row in rows for store in pair],
                  of_differences(summary))


def widest(gaps: list[float]) -> float:
    return max(abs(each) for each in gaps)


def with_and_without_copies(store: str, rows: list[str]) -> list[Key]:
    return [(store, f"{row}.{name}") for row in rows for name in ("copies.hits", "hits")]


class Traces(Section):
    name = "traces"

    def stages(self, run: str, folder: Path | None) -> Iterator[list[Job]]:
        given, jobs = given_ratios(folder), []
        loaded = traces.load(folder)
        self.figures.forget(set(SIMULATED))
        for trace in loaded:
            path, count = trace.write(), len(trace.requests)
            for capacity in trace.capacities():
                known = given.get((trace.name, str(capacity)), {})
                for policy, play in simulate.POLICIES.items():
                    ratio = known.get(policy) or 100 * play(trace.requests, capacity) / count
                    self.figures.add(run, (policy, f"{trace.name}.{capacity}.hits"), [float(ratio)])
                jobs += [Job(store, f"replay {trace.name} {path} {capacity} {COPIES_BYTES}",
                             2 + count / 35_000, (path,)) for store in POLICIES]
        yield jobs

    def rows(self) -> list[str]:
        return [name.removesuffix(".hits") for name in self.figures.names("exact_lru")]

    def report(self) -> Report:
        rows = self.rows()
        capacities = [int(row.split(".")[1]) for row in rows]
        titles = {row: [row.split(".")[0], number(keys)] for row, keys in zip(rows, capacities)}
        columns = {**{store: TITLES[store] for store in POLICIES}, **SIMULATED}
        targets = [
            gap("adaptive − S3-FIFO, mean, points", "≥", 1, rows, (ADAPTIVE, "s3fifo"), mean),
            gap("adaptive − ARC, mean, points", ">", 0, rows, (ADAPTIVE, "arc"), mean),
            gap("adaptive − W-TinyLFU, mean, points", ">", 0, rows, (ADAPTIVE, "wtinylfu"), mean),
            gap("adaptive − exact LRU, worst row", "≥", -2, rows, (ADAPTIVE, "exact_lru"), min),
            gap("LRU from sampled LRU, worst row", "≤", 1, rows, (KVCACHE, "sampled_lru"), widest),
            gap("LFU from sampled LFU, worst row", "≤", 1, rows, (LFU, "sampled_lfu"), widest)]
        targets += [
            Target(f"keys held from the capacity, worst row, %: {TITLES[store]}", "≤", 2,
                   [(store, f"{row}.keys") for row in rows],
                   lambda *held: 100 * widest([a / b - 1 for a, b in zip(held, capacities)]))
            for store in POLICIES]
        targets += [
            Target(f"with copies from without, worst row, points: {TITLES[store]}", "≤", 0.5,
                   with_and_without_copies(store, rows), of_differences(widest))
            for store in POLICIES]
        return Report({"traces": hit_table(self, titles, ["hits, %", "keys"], columns),
                       "traces-copies": self.copies_table()}, targets)

    def copies_table(self) -> str:
        def cell(store: str, summary: Callable[[list[float]], float]) -> str:
            keys = with_and_without_copies(store, self.rows())
            change = Target("", "≥", 0, keys, of_differences(summary)).value(self.figures)
            return "" if change is None else f"{change:+.2f}"

        summaries: dict[str, Callable[[list[float]], float]] = {
            "mean": mean, "lowest": min, "highest": max}
        return markdown([
            ["change with copies, points", *(TITLES[store] for store in POLICIES)],
            *([title, *(cell(store, summary) for store in POLICIES)]
              for title, summary in summaries.items())])

    def draw(self, folder: Path) -> None:
        rows = self.rows()
        with charts.panels(folder / "traces.svg", 1, 3.2) as (axes,):
            for place, store in enumerate([*POLICIES, "s3fifo"]):
                gains = [gap("", "≥", 0, [row], (store, "exact_lru"), mean).value(self.figures) or 0
                         for row in rows]
                axes.bar([row + place / 5 - 0.3 for row in range(len(rows))], gains, 0.2,
                         label=TITLES.get(store, "S3-FIFO, simulated"),
                         color=charts.COLOURS.get(store, "#999999"))
            axes.set_xticks(range(len(rows)), [row.replace(".", "\n") + " keys" for row in rows])
            axes.axhline(0, color="black", linewidth=0.6)
            axes.set(ylabel="points of hit ratio", title="Hits gained over exact LRU")
            axes.legend(ncols=2)


class EqualRam(Section):
    """Redis goes first. kvcache's cap is the lesser RAM that Redis's two policies took."""
    name = "equal-ram"
    peers = ["redis", REDIS_LFU]
    requests, value_bytes = 100_000, 1000

    def stages(self, run: str, folder: Path | None) -> Iterator[list[Job]]:
        cut = [traces.Trace(f"{trace.name}-start", trace.requests[:self.requests])
               for trace in traces.load(folder)]
        paths = {trace.name.removesuffix("-start"): trace.write() for trace in cut}
        yield [Job(peer, f"equal-ram {name} {path} {trace.capacities()[-1] * self.value_bytes}",
                   12, (path,))
               for trace, (name, path) in zip(cut, paths.items()) for peer in self.peers]
        yield [Job(store, f"equal-ram {name} {path} {ram:.0f}", 4, (path,))
               for name, path in paths.items() if (ram := self.ram(name)) for store in POLICIES]

    def ram(self, trace: str) -> float:
        return min(self.figures.get(peer, f"{trace}.ram") or 0 for peer in self.peers)

    def report(self) -> Report:
        rows = [name.removesuffix(".hits") for name in self.figures.names("redis")
                if name.endswith(".hits")]
        columns = {store: TITLES[store] for store in POLICIES}
        columns |= {"redis": "Redis LRU", REDIS_LFU: "Redis LFU"}
        titles = {row: [row, number(self.ram(row) / 1024)] for row in rows}
        return Report({"equal-ram": hit_table(self, titles, ["hits, %", "RAM, KiB"], columns)})


class Patterns(Section):
    name = "patterns"
    stores = [*POLICIES, RANDOM]
    patterns = {"mixed": "mixed value sizes", "scan": "a scan through the hot set",
                "moving": "a hot set that moves"}

    def jobs(self) -> list[Job]:
        return [*(Job(store, f"pattern {name}", 4)
                  for store in self.stores for name in self.patterns),
                Job(KVCACHE, "lru-picture 5", 2), Job(KVCACHE, "lru-picture 10", 2),
                Job(KVCACHE, "policy-switch", 2)]

    def report(self) -> Report:
        table = side_by_side(self.figures, "hits, %", self.stores, [
            *((title, f"{name}.hits", 1) for name, title in self.patterns.items()),
            ("the 2,000 requests after the scan", "scan.after", 1)])
        lru = side_by_side(self.figures, "%", [KVCACHE], [
            *((f"victims that true LRU would pick, at {samples} samples",
               f"picture.{samples}.true", 1) for samples in (5, 10)),
            ("keys of a full cache kept through a switch to adaptive and back", "switch.kept", 1)])
        return Report({"patterns": table, "lru": lru}, [
            *(gap(f"adaptive − LRU, {title}, points", "≥", -2, [name], (ADAPTIVE, KVCACHE), min)
              for name, title in self.patterns.items()),
            Target("victims that true LRU would pick, at 10 samples, %", "≥", 90,
                   [(KVCACHE, "picture.10.true")], digits=1)])

    def draw(self, folder: Path) -> None:
        with charts.panels(folder / "patterns.svg", len(self.patterns)) as panels:
            for axes, (name, title) in zip(panels, self.patterns.items()):
                for store in self.stores:
                    windows = self.figures.series(store, f"{name}.windows")
                    axes.plot(range(2, 2 * len(windows) + 1, 2), windows, label=TITLES[store],
                              color=charts.COLOURS[store], linewidth=1.2)
                axes.set(title=title.capitalize(), xlabel="thousands of requests")
            panels[0].set(ylabel="hits, %")
            panels[0].legend()
        self.draw_survivors(folder)

    def draw_survivors(self, folder: Path) -> None:
        pictures = {f"{samples} samples": self.figures.series(KVCACHE, f"picture.{samples}.alive")
                    for samples in (10, 5)}
        if not all(pictures.values()):
            return
        pictures = {"True LRU": sorted(pictures["10 samples"]), **pictures}
        with charts.panels(folder / "lru.svg", len(pictures), 2.6) as panels:
            for axes, (title, alive) in zip(panels, pictures.items()):
                charts.survivors(axes, alive, title)
