# SPDX-License-Identifier: GPL-2.0-only
"""SVG charts in one style. The same figures give the same file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib  # type: ignore
from matplotlib.figure import Figure  # type: ignore

from .figures import Figures
from .stores import ADAPTIVE, KVCACHE, LFU, RANDOM, REDIS_LFU, TITLES

matplotlib.rcParams.update({
    "svg.fonttype": "none", "svg.hashsalt": "kvcache", "font.size": 9,
    "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False,
})

COLOURS = {
    KVCACHE: "#0072b2", ADAPTIVE: "#009e73", LFU: "#e69f00", RANDOM: "#999999",
    "gateway": "#0072b2", "redis": "#d55e00", REDIS_LFU: "#cc79a7", "valkey": "#cc79a7",
    "memcached": "#e69f00", "bpf": "#56b4e9", "lmdb": "#777777", "floor": "#bbbbbb",
}


@contextmanager
def panels(path: Path, count: int, height: float = 3) -> Iterator[Any]:
    figure = Figure(figsize=(9, height), layout="constrained")
    yield figure.subplots(1, count, squeeze=False)[0]
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
    path.write_text("".join(line.rstrip() + "\n" for line in path.read_text().splitlines()))


class Bar(NamedTuple):
    title: str
    colour: str
    value: float | None


def bars(axes: Any, figures: Figures, stores: Sequence[str], name: str, title: str,
         digits: int = 0, first: Sequence[Bar] = ()) -> None:
    """A bar for each store that has the figure @name, below those of @first."""
    every = [*first, *(Bar(TITLES[store], COLOURS[store], figures.get(store, name))
                       for store in stores)]
    shown = [bar for bar in every if bar.value is not None]
    values = [bar.value for bar in shown]
    drawn = axes.barh([bar.title for bar in shown], values, color=[bar.colour for bar in shown])
    axes.bar_label(drawn, [f"{value:,.{digits}f}" for value in values], padding=3)
    axes.set(title=title, xticks=[])
    axes.spines["bottom"].set_visible(False)
    axes.margins(x=0.25)
    axes.invert_yaxis()


def survivors(axes: Any, alive: Sequence[float], title: str) -> None:
    """A dot for each key, oldest at the top. The last third were added after the reads."""
    evicted, old, new, width = (0.9, 0.9, 0.9), (0.0, 0.45, 0.7), (0.0, 0.62, 0.45), 160
    dots = [evicted if not lives else old if 3 * place < 2 * len(alive) else new
            for place, lives in enumerate(alive)]
    axes.imshow([dots[start:start + width] for start in range(0, len(dots) - width + 1, width)],
                interpolation="none", aspect="auto")
    axes.set(title=title)
    axes.set_axis_off()
