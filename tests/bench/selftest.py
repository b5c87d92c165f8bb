# SPDX-License-Identifier: GPL-2.0-only
"""Tests of what the benchmark works out on the host. Prints TAP."""

import lzma
import shutil
import tempfile
import traceback
from pathlib import Path

from . import copies, hits, manual, neighbour, simulate, speed, traces
from .__main__ import SECTIONS, text_of
from .report import OLD_MARK
from .section import Section
from .stores import ADAPTIVE, KVCACHE, LFU, REDIS_LFU

VERSIONS = {"redis": "1.2.3", "memcached": "4.5.6"}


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


def judged(section: Section, figures: dict[str, dict[str, float]]) -> dict[str, str]:
    """Gives @section the figures of each store. Returns the verdicts that they allow."""
    for store, values in figures.items():
        for name, value in values.items():
            section.figures.add("1", (store, name), [value])
    return {target.title: target.verdict(section.figures) for target in section.report().targets
            if target.value(section.figures) is not None}


def cells_of(text: str) -> list[list[str]]:
    """Of the table in @text, less its first column."""
    return [[cell.strip() for cell in line.split("|")[2:-1]]
            for line in text.splitlines() if line.startswith("|")]


def test_speed_is_judged_against_the_floor_and_the_peers(folder: Path) -> None:
    assert judged(speed.Speed(folder), {
        ADAPTIVE: {"get": 200, "get-batch": 131, "set": 501, "incr": 100},
        "floor": {"get": 100}, "bpf": {"set": 500}, "redis": {"incr": 1100},
    }) == {"GET hit: adaptive / empty ioctl": "met",
           "GET in 32s, per key: adaptive / empty ioctl": "MISSED",
           "SET: BPF map / adaptive": "MISSED", "INCR: Redis / adaptive": "met"}


def test_large_values_are_judged_against_lmdb(folder: Path) -> None:
    assert judged(speed.Values(folder), {
        KVCACHE: {"get.4096": 101, "set.65536": 120}, "lmdb": {"get.4096": 100, "set.65536": 100},
    }) == {"GET of 4 KB: LRU / LMDB": "MISSED", "SET of 64 KB: LRU / LMDB": "met"}


def test_copies_are_judged_against_figures_of_their_own_section(folder: Path) -> None:
    assert judged(copies.Copies(folder), {
        KVCACHE: {"hot": 35, "hot-ttl": 51, "zipf": 100, "uniform": 231, "get": 200,
                  "set-beside": 420, "set": 400},
        "floor": {"get": 100},
    }) == {"GET of a hot key: LRU / empty ioctl": "met",
           "GET of a hot key with a TTL: LRU / empty ioctl": "MISSED",
           "GET, Zipf 0.99: LRU / empty ioctl": "met", "GET, uniform: LRU / plain GET": "MISSED",
           "SET while others keep copies: LRU / plain SET": "met"}


def test_copies_may_move_no_hit_ratio_either_way(folder: Path) -> None:
    section, plain = hits.Traces(folder), {"a.10.hits": 50.0, "b.20.hits": 60.0}
    verdicts = judged(section, {"exact_lru": plain, **{
        store: plain | {"a.10.copies.hits": first, "b.20.copies.hits": second}
        for store, first, second in [(ADAPTIVE, 50.5, 59.5), (KVCACHE, 51, 60), (LFU, 50, 59)]}})
    assert [verdict for title, verdict in verdicts.items() if "copies" in title] == [
        "met", "MISSED", "MISSED"]
    assert cells_of(section.report().tables["traces-copies"])[2:] == [
        ["+0.00", "+0.50", "-0.50"], ["-0.50", "+0.00", "-1.00"], ["+0.50", "+1.00", "+0.00"]]


def test_a_patch_is_judged_against_its_cost_in_the_small_value(folder: Path) -> None:
    section = speed.Patches(folder)
    for name, cost in {"append.8192": 1000, "append.8388608": 4000, "setrange.8192": 2000,
                       "setrange.8388608": 8001, "getrange.8192": 10}.items():
        section.figures.add("1", (KVCACHE, name), [cost])
    report = section.report()
    assert [target.verdict(section.figures) for target in report.targets] == [
        "met", "MISSED", "not measured"]
    assert "2,000 |    8,001 |" in report.tables["patches"]


def test_no_interrupts_is_a_figure_and_meets_the_target(folder: Path) -> None:
    section = neighbour.Neighbour(folder)
    section.figures.add("1", (KVCACHE, "spins.config-set.calls"), [0])
    section.figures.add("1", (KVCACHE, "reads.config-set.calls"), [1])
    report = section.report()
    assert [target.verdict(section.figures) for target in report.targets[-3:]] == [
        "not measured", "met", "MISSED"]
    assert "function calls | 0.00 | 1.00 |" in " ".join(report.tables["neighbour"].split())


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


def made_up_run(folder: Path) -> dict[str, Section]:
    """Copies the pages into @folder. Returns sections with just enough figures to fill them."""
    for page in manual.PAGES:
        (folder / page).parent.mkdir(exist_ok=True)
        shutil.copy(page, folder / page)
    sections = {name: kind(folder) for name, kind in SECTIONS.items()}
    for name in ("values", "patches", "gateway", "transactions", "latency", "scaling",
                 "neighbour", "expiry", "patterns", "collections"):
        sections[name].figures.add("1", (KVCACHE, "unused"), [1])
    sections["speed"].figures.add("1", ("floor", "get"), [7])
    for name, cost in {"hot": 123, "zipf": 456}.items():
        sections["copies"].figures.add("1", (KVCACHE, name), [cost])
    sections["copies"].figures.save()
    for name, figure, unit in [("speed", "get", 1000), ("speed", "set", 2000),
                               ("density", "bytes.100.plain", 10), ("cap", "shift.2000.ram", 0.5)]:
        for times, store in enumerate((KVCACHE, "redis", "memcached"), 1):
            sections[name].figures.add("1", (store, figure), [times * unit])
    for _, name, binding, peer in manual.HEADLINE_LANGUAGES:
        for operation, cost in {"get": 2000, "set": 4000}.items():
            sections[name].figures.add("1", binding.key(operation), [cost])
            sections[name].figures.add("1", peer.key(operation), [50_000])
    for trace in manual.TRACES:
        sections["traces"].figures.add("1", ("exact_lru", f"{trace}.10.hits"), [50])
        for store in hits.POLICIES:
            sections["traces"].figures.add("1", (store, f"{trace}.10.copies.hits"), [50])
        # LFU wins one trace, and loses on the mean.
        for store, ratio in {ADAPTIVE: 60, KVCACHE: 50, LFU: 90 if trace == "w106" else 40,
                             "redis": 20, REDIS_LFU: 30}.items():
            sections["equal-ram"].figures.add("1", (store, f"{trace}.hits"), [ratio])
    return sections


def pages_in(folder: Path) -> list[str]:
    return [(folder / page).read_text() for page in manual.PAGES]


def refusal(sections: dict[str, Section], folder: Path) -> str:
    """Returns why the pages were not filled, having checked that nothing was written."""
    before = pages_in(folder)
    try:
        manual.update(sections, VERSIONS, folder)
    except ValueError as error:
        assert pages_in(folder) == before and not (folder / manual.CHARTS).exists()
        return str(error)
    raise AssertionError("the pages were filled")


def test_the_readme_compares_each_binding_with_its_redis_client(folder: Path) -> None:
    _, _, *rows = cells_of(manual.languages(made_up_run(folder)))
    assert rows == [["2,000", "25.0", "4,000", "12.5"]] * 5


def test_the_readme_gets_the_headline_figures(folder: Path) -> None:
    manual.update(made_up_run(folder), VERSIONS, folder)
    block = manual.BLOCK.search((folder / "README.md").read_text())
    assert block and "an empty ioctl takes 7)" in block[0]
    header, _, *rows = cells_of(block[0])
    assert header == ["kvcache", "Redis 1.2.3", "memcached 4.5.6"]
    assert rows == [["1,000", "2,000", "3,000"], ["123", "", ""], ["456", "", ""],
                    ["2,000", "4,000", "6,000"], ["10", "20", "30"],
                    ["0.50×", "1.00×", "1.50×"], ["60.0%", "30.0%", ""]]


def test_the_speed_chart_has_a_bar_for_copies_once_they_are_measured(folder: Path) -> None:
    speed.Speed(folder).draw(folder)
    assert "local copy" not in (folder / "speed.svg").read_text()
    manual.update(made_up_run(folder), VERSIONS, folder)
    chart = (folder / manual.CHARTS / "speed.svg").read_text()
    assert "local copy" in chart and ">123<" in chart


def test_every_table_has_one_place_and_the_prose_stays(folder: Path) -> None:
    sections = made_up_run(folder)
    before = "".join(pages_in(folder))
    manual.update(sections, VERSIONS, folder)
    after = "".join(pages_in(folder))
    places = [block[2] for block in manual.BLOCK.finditer(after)]
    assert sorted(places) == sorted(manual.blocks_of(sections, VERSIONS))
    assert manual.BLOCK.sub("", after) == manual.BLOCK.sub("", before)


def test_targets_are_in_the_report_and_not_in_the_manual(folder: Path) -> None:
    sections = made_up_run(folder)
    manual.update(sections, VERSIONS, folder)
    assert "MISSED" in text_of(sections["speed"])
    assert "MISSED" not in "".join(pages_in(folder))


def test_the_manual_needs_every_section(folder: Path) -> None:
    sections = made_up_run(folder)
    sections["expiry"].figures.forget({KVCACHE})
    assert "SECTION='expiry'" in refusal(sections, folder)


def test_the_manual_needs_the_peers_of_the_readme(folder: Path) -> None:
    sections = made_up_run(folder)
    sections["cap"].figures.forget({"memcached"})
    assert "of memcached: run make bench SECTION=cap" in refusal(sections, folder)


def test_the_manual_needs_the_hit_ratios_with_copies(folder: Path) -> None:
    sections = made_up_run(folder)
    sections["traces"].figures.forget({LFU})
    assert "copies.hits of kvcache LFU: run make bench SECTION=traces" in refusal(sections, folder)


def test_the_manual_takes_only_the_traces_that_it_credits(folder: Path) -> None:
    for name in "traces", "equal-ram":
        sections = made_up_run(folder)
        sections[name].figures.add("1", (KVCACHE, "zipf.hits"), [50])
        assert f"SECTION={name} TRACES=" in refusal(sections, folder)


def test_a_page_may_not_ask_for_an_unknown_table(folder: Path) -> None:
    sections = made_up_run(folder)
    (folder / manual.PAGES[-1]).write_text("<!-- bench:tally -->\n<!-- /bench -->\n")
    assert "bench:tally, which is no table" in refusal(sections, folder)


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
