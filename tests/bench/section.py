# SPDX-License-Identifier: GPL-2.0-only
"""A part of the benchmark that can run alone."""

from collections.abc import Iterator
from pathlib import Path

from .boots import Job
from .figures import OUTPUT, Figures
from .report import Report


class Section:
    name: str
    guest_options = ["--icount"]

    def __init__(self, folder: Path = OUTPUT) -> None:
        self.figures = Figures(folder / f"{self.name}.tsv")

    def stages(self, run: str, folder: Path | None) -> Iterator[list[Job]]:
        """Yields lists of jobs, each once the last has run. @folder holds the traces."""
        del run, folder
        yield self.jobs()

    def jobs(self) -> list[Job]:
        raise NotImplementedError

    def report(self) -> Report:
        raise NotImplementedError

    def draw(self, folder: Path) -> None:
        """Writes the section's charts, if it has any."""
