# SPDX-License-Identifier: GPL-2.0-only
"""Runs the benchmark and reports it, or puts its last figures into the manual."""

import argparse
import lzma
import sys
import time
from collections import Counter
from pathlib import Path

from . import (boots, copies, elements, expiry, hits, manual, memory, neighbour, node, php, python,
               speed, stores, transactions)
from .figures import OUTPUT
from .section import Section

SECTIONS = {section.name: section for section in (
    speed.Speed, copies.Copies, speed.Values, speed.Patches, speed.Gateway,
    python.Python, php.Php, node.Node, elements.Collections,
    transactions.Transactions, speed.Latency, speed.Scaling, neighbour.Neighbour, expiry.Expiry,
    memory.Density, memory.Cap, hits.Traces, hits.EqualRam, hits.Patterns)}


def choose_stores(names: list[str]) -> set[str]:
    """The floor is cheap, and runs always."""
    chosen = {"floor"}.union(*(stores.SHORTHANDS[name] for name in names or stores.SHORTHANDS))
    missing = {store for store in chosen if not stores.is_installed(store)}
    for server in sorted({str(stores.server_of(store)) for store in missing}):
        print(f"# {server} is not installed, and is left out")
    return chosen - missing


def measure(section: Section, chosen: set[str], traces: Path | None) -> None:
    run = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    console = OUTPUT / f"{section.name}.console"
    section.figures.forget(chosen)
    for stage in section.stages(run, traces):
        guests = boots.pack([job for job in stage if job.store in chosen])
        for count, jobs in enumerate(guests, 1):
            print(f"# {section.name}: guest {count} of {len(guests)}", flush=True)
            try:
                for key, values in boots.boot(jobs, section.guest_options, console):
                    section.figures.add(run, key, values)
            finally:
                section.figures.save()


def text_of(section: Section) -> str:
    report = section.report()
    targets = [report.target_table(section.figures)] if report.targets else []
    return f"\n## {section.name}\n\n" + "\n".join([*report.tables.values(), *targets])


def tally(sections: list[Section]) -> str:
    verdicts = Counter(target.verdict(section.figures)
                       for section in sections for target in section.report().targets)
    return (f"Targets: {verdicts['met']} met, {verdicts['MISSED']} missed, "
            f"{verdicts['not measured']} not measured.\n")


def run_sections(names: list[str], chosen: set[str], traces: Path | None) -> bool:
    """A failed section does not stop the rest. Returns whether all ran."""
    sections, all_ran = [SECTIONS[name]() for name in names], True
    OUTPUT.mkdir(parents=True, exist_ok=True)
    peers = stores.peers_line(stores.versions())
    print(f"# {peers}", end="")
    for section in sections:
        try:
            measure(section, chosen, traces)
        except ChildProcessError as error:
            print(f"bench: {section.name}: {error}", file=sys.stderr)
            all_ran = False
        print(text_of(section), flush=True)
    measured = [section for kind in SECTIONS.values() if (section := kind()).figures.rows]
    # Last, because a chart may show a figure of another section.
    for section in measured:
        section.draw(OUTPUT / "charts")
    (OUTPUT / "report.md").write_text(
        f"# Benchmark\n\n{peers}{tally(measured)}" + "".join(map(text_of, measured)))
    print(f"{tally(sections)}Tables and charts: {OUTPUT}/report.md, {OUTPUT}/charts/")
    return all_ran


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("action", choices=["run", "docs"])
    parser.add_argument("--section", action="append", default=[], choices=SECTIONS)
    parser.add_argument("--store", action="append", default=[], choices=stores.SHORTHANDS)
    parser.add_argument("--traces", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    if arguments.traces and not arguments.traces.is_dir():
        parser.error(f"{arguments.traces} is not a folder")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    try:
        if arguments.action == "docs":
            manual.update({name: kind() for name, kind in SECTIONS.items()}, stores.versions())
        elif not run_sections(arguments.section or list(SECTIONS),
                              choose_stores(arguments.store), arguments.traces):
            sys.exit(1)
    except (OSError, ValueError, lzma.LZMAError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
