# SPDX-License-Identifier: GPL-2.0-only
"""Puts the last figures into the README and the manual.

A page marks the place of a table with <!-- bench:NAME --> and <!-- /bench -->.
Targets are for whoever works on the module, so they stay in the benchmark's report.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from . import hits, node, php, python, stores
from .report import markdown, number
from .section import Section
from .stores import KVCACHE, TITLES

PAGES = ["README.md", "docs/benchmarks.md", "docs/policies.md"]
CHARTS = "docs/charts"
BLOCK = re.compile(r"(<!-- bench:(\S+) -->\n).*?(<!-- /bench -->)", re.DOTALL)
# The pages describe and credit these, so figures from other traces would make them untrue.
TRACES = {"multi2", "orm-busy", "sprite", "w106", "web07"}
HEADLINE_PEERS = ["redis", "memcached"]
# A row's title and section, the binding, and the Redis client that it replaces.
HEADLINE_LANGUAGES = [
    ("Python, against redis-py", "python", python.BINDING, python.REDIS_PY),
    ('Django\'s `caches["default"]`, against django-redis', "python", python.DJANGO,
     python.DJANGO_REDIS),
    ("... through `django.core.cache.cache`", "python", python.PROXIED[0], python.PROXIED[1]),
    ("PHP, against phpredis", "php", php.BINDING, php.PHPREDIS),
    ("Node, against ioredis", "node", node.BINDING, node.IOREDIS),
]

# By name.
Sections = Mapping[str, Section]


def check_measured(sections: Sections) -> None:
    if missing := [name for name, section in sections.items() if not section.figures.rows]:
        raise ValueError(f"figures are missing: run make bench SECTION='{' '.join(missing)}'")


def check_traces(section: Section) -> None:
    played = {name.partition(".")[0] for _, name in section.figures.rows}
    if played != TRACES:
        raise ValueError(
            f"the manual's traces are {', '.join(sorted(TRACES))}, but {section.name} played "
            f"{', '.join(sorted(played))}: get them as docs/policies.md says, and run "
            f"make bench SECTION={section.name} TRACES=FOLDER")


def needed(section: Section, store: str, name: str) -> float:
    value = section.figures.get(store, name)
    if value is None:
        raise ValueError(f"the manual needs the figure {name} of {TITLES[store]}: "
                         f"run make bench SECTION={section.name}, with every store")
    return value


def check_played_with_copies(section: Section) -> None:
    for store in hits.POLICIES:
        for name in section.figures.names("exact_lru"):
            needed(section, store, name.removesuffix("hits") + "copies.hits")


def best_hit_ratio(section: Section, policies: list[str]) -> str:
    """The mean over the traces, of the one policy whose mean is highest."""
    sums = [sum(needed(section, policy, f"{trace}.hits") for trace in sorted(TRACES))
            for policy in policies]
    return number(max(sums) / len(TRACES), 1) + "%"


def headline(sections: Sections, versions: Mapping[str, str]) -> str:
    """The README's table."""
    def row(title: str, section: str, name: str, digits: int = 0, unit: str = "") -> list[str]:
        return [title, *(number(needed(sections[section], store, name), digits) + unit
                         for store in (KVCACHE, *HEADLINE_PEERS))]

    def copies_row(title: str, name: str) -> list[str]:
        return [title, number(needed(sections["copies"], KVCACHE, name)), "", ""]

    floor = number(needed(sections["speed"], "floor", "get"))
    equal_ram = sections["equal-ram"]
    return markdown([
        ["", "kvcache", *(f"{TITLES[peer]} {versions.get(peer, '')}" for peer in HEADLINE_PEERS)],
        row(f"Instructions for a GET (an empty ioctl takes {floor})", "speed", "get"),
        copies_row("... with local copies, of a hot key", "hot"),
        copies_row("... with local copies, of keys by Zipf's law (0.99)", "zipf"),
        row("Instructions for a SET", "speed", "set"),
        row("Bytes of RAM for a 16-byte key and a 100-byte value", "density", "bytes.100.plain"),
        row("Peak RAM against a 64 MiB cap, as values grow", "cap", "shift.2000.ram", 2, "×"),
        ["Mean hit ratio on five real traces, best policy, equal RAM",
         best_hit_ratio(equal_ram, hits.POLICIES),
         best_hit_ratio(equal_ram, hits.EqualRam.peers), ""]])


def languages(sections: Sections) -> str:
    """The README's second table."""
    rows = [["instructions", "GET", "times cheaper", "SET", "times cheaper"]]
    for title, section, binding, peer in HEADLINE_LANGUAGES:
        rows.append([title])
        for operation in ("get", "set"):
            own, other = (needed(sections[section], *client.key(operation))
                          for client in (binding, peer))
            rows[-1] += [number(own), number(other / own, 1)]
    return markdown(rows)


def blocks_of(sections: Sections, versions: Mapping[str, str]) -> dict[str, str]:
    blocks = {"headline": headline(sections, versions), "languages": languages(sections),
              "peers": stores.peers_line(versions)}
    for section in sections.values():
        blocks |= section.report().tables
    return blocks


def filled(page: Path, blocks: Mapping[str, str]) -> str:
    def fill(old: re.Match[str]) -> str:
        if old[2] not in blocks:
            raise ValueError(f"{page} asks for bench:{old[2]}, which is no table: "
                             f"choose from {', '.join(blocks)}")
        return f"{old[1]}\n{blocks[old[2]]}\n{old[3]}"

    return BLOCK.sub(fill, page.read_text())


def update(sections: Sections, versions: Mapping[str, str], root: Path = Path()) -> None:
    """Writes nothing unless every page under @root can be filled."""
    check_measured(sections)
    check_traces(sections["traces"])
    check_traces(sections["equal-ram"])
    check_played_with_copies(sections["traces"])
    blocks = blocks_of(sections, versions)
    texts = {root / page: filled(root / page, blocks) for page in PAGES}
    for section in sections.values():
        section.draw(root / CHARTS)
    for page, text in texts.items():
        page.write_text(text)
