# SPDX-License-Identifier: GPL-2.0-only
"""Tables and targets, in Markdown that also reads well on a terminal."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .figures import Figures, Key
from .stores import TITLES

BOUNDS = {"≤": operator.le, "≥": operator.ge, "<": operator.lt, ">": operator.gt}
OLD_MARK = "†"
OLD_NOTE = f"{OLD_MARK} Uses a figure from an earlier run of this section."


def number(value: float | None, digits: int = 0) -> str:
    if value is None:
        return ""
    return "never" if math.isinf(value) else f"{value:,.{digits}f}"


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header. Columns after the first align right."""
    widths = [max(3, *map(len, column)) for column in zip(*rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "".join(
        "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |\n"
        for row in [rows[0], rule, *rows[1:]])


def side_by_side(figures: Figures, corner: str, stores: Sequence[str],
                 rows: Sequence[tuple[str, str, int]]) -> str:
    """A column for each store that was measured. A row is a title, a figure and its digits."""
    stores = [store for store in stores
              if any(figures.series(store, name) for _, name, _ in rows)]
    return markdown([
        [corner, *(TITLES.get(store, store) for store in stores)],
        *([title, *(number(figures.get(store, name), digits) for store in stores)]
          for title, name, digits in rows)])


@dataclass(frozen=True)
class Target:
    """Holds if @formula of the figures @keys is within the bound."""
    title: str
    bound: str
    limit: float
    keys: Sequence[Key]
    formula: Callable[..., float] = lambda value: value
    digits: int = 2

    def value(self, figures: Figures) -> float | None:
        values = [figures.get(*key) for key in self.keys]
        return None if not values or None in values else self.formula(*values)

    def verdict(self, figures: Figures) -> str:
        value = self.value(figures)
        if value is None:
            return "not measured"
        return "met" if BOUNDS[self.bound](value, self.limit) else "MISSED"

    def row(self, figures: Figures) -> list[str]:
        value = self.value(figures)
        old = value is not None and any(map(figures.is_old, self.keys))
        return [self.title, f"{self.bound} {self.limit:,.10g}", number(value, self.digits),
                self.verdict(figures) + (f" {OLD_MARK}" if old else "")]


def ratio(title: str, bound: str, limit: float, top: Key, bottom: Key) -> Target:
    return Target(title, bound, limit, [top, bottom], operator.truediv)


@dataclass
class Report:
    tables: dict[str, str] = field(default_factory=dict)
    targets: list[Target] = field(default_factory=list)

    def target_table(self, figures: Figures) -> str:
        rows = [target.row(figures) for target in self.targets]
        table = markdown([["target", "limit", "measured", "result"], *rows])
        return table + (f"\n{OLD_NOTE}\n" if OLD_MARK in table else "")
