# SPDX-License-Identifier: GPL-2.0-only
"""Tests of what the benchmark works out on the host. Prints TAP."""

import lzma
import tempfile
import traceback
from pathlib import Path

from . import hits, simulate, speed, traces
from .report import OLD_MARK
from .stores import ADAPTIVE, KVCACHE


def test_a_target_is_met_missed_or_unmeasured(folder: Path) -> None:
    section = speed.Gateway(folder)
    for store, name, cost in [("redis", "get", 10), ("gateway", "get", 10), ("redis", "set", 10),
                              ("gateway", "set", 11), ("redis", "set-batch", 1)]:
        section.figures.add("1", (store, name), [cost])
    verdicts = [target.verdict(section.figures) for target in section.report().targets]
    assert verdicts == ["met", "MISSED", "not measured", "not measured"]


def test_a_ratio_across_runs_is_marked(folder: Path) -> None:
    first = speed.Gateway(folder)
    first.figures.add("1", ("redis", "get"), [10])
    first.figures.add("1", ("gateway", "get"), [5])
    first.figures.save()
    assert OLD_MARK not in first.report().target_table(first.figures)
    second = speed.Gateway(folder)
    second.figures.add("2", ("gateway", "get"), [4])
    assert second.report().targets[0].row(second.figures)[2:] == ["0.40", f"met {OLD_MARK}"]


def test_hit_targets_take_the_worst_row(folder: Path) -> None:
    section = hits.Traces(folder)
    for store, ratios in {"exact_lru": (50, 60), ADAPTIVE: (59, 57), "sampled_lru": (50, 60),
                          KVCACHE: (50.5, 58), "s3fifo": (50, 62)}.items():
        for row, ratio in zip(("a.10", "b.20"), ratios):
            section.figures.add("1", (store, f"{row}.hits"), [ratio])
    values = [target.value(section.figures) for target in section.report().targets]
    assert values[:6] == [2, None, None, -3, 2, None]


def test_a_trace_reads_the_same_however_it_was_saved(folder: Path) -> None:
    (folder / "clean.txt").write_bytes(b"x\ny\nx\n")
    (folder / "WINDOWS.TXT.XZ").write_bytes(lzma.compress(b"\xef\xbb\xbfx\r\n\r\ny \r\nx"))
    assert [trace.requests for trace in traces.load(folder)] == [[0, 1, 0]] * 2


def test_generated_traces_are_the_same_each_time(_: Path) -> None:
    assert traces.load(None) == traces.load(None)


def test_simulators_hold_exactly_their_capacity(_: Path) -> None:
    loop = list(range(200)) * 5
    for name, play in simulate.POLICIES.items():
        assert play(loop, 200) == 800, name
        assert play(loop, 199) <= 4 * 199, name
    assert simulate.exact_lru(loop, 199) == 0


def test_only_the_lru_simulators_lose_the_hot_set_to_a_scan(_: Path) -> None:
    before = list(range(50)) * 10 + list(range(1000, 1400))
    for name, play in simulate.POLICIES.items():
        kept = play(before + list(range(50)), 100) - play(before, 100)
        assert kept < 5 if name.endswith("lru") else kept > 40, name


def main() -> None:
    tests = {name: test for name, test in globals().items() if name.startswith("test_")}
    print(f"1..{len(tests)}")
    for count, (name, test) in enumerate(tests.items(), 1):
        with tempfile.TemporaryDirectory() as folder:
            try:
                test(Path(folder))
            except AssertionError:
                print("# " + traceback.format_exc().replace("\n", "\n# ") + "\nnot ", end="")
        print(f"ok {count} {name.removeprefix('test_').replace('_', ' ')}")


if __name__ == "__main__":
    main()
