# SPDX-License-Identifier: GPL-2.0-only
"""Runs experiments in guests, a few at a time, so that no boot lasts long."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import stores
from .figures import Key

KVBENCH = "build/tests/kvbench"
BOOT_SECONDS = 100
TIMEOUT_FACTOR = 10


@dataclass(frozen=True)
class Job:
    store: str
    arguments: str
    seconds: float  # a rough guess at its time under emulation
    files: tuple[Path, ...] = ()  # to copy into the guest
    programs: tuple[str, ...] = ()  # likewise, from $PATH

    @property
    def command(self) -> str:
        return f"{KVBENCH} {self.store} {self.arguments}"


def pack(jobs: list[Job]) -> list[list[Job]]:
    boots: list[list[Job]] = []
    for job in jobs:
        if not boots or sum(each.seconds for each in boots[-1]) + job.seconds > BOOT_SECONDS:
            boots.append([])
        boots[-1].append(job)
    return boots


def boot(jobs: list[Job], options: list[str], console: Path) -> Iterator[tuple[Key, list[float]]]:
    """Yields the figures, and passes on all else that the guest prints."""
    timeout = int(60 + TIMEOUT_FACTOR * sum(job.seconds for job in jobs))
    command = ["tests/vm/run", "--timeout", str(timeout), "--ram", "1024", *options,
               "--append", "transparent_hugepage=never", "--console", str(console)]
    for server in {stores.server_of(job.store) for job in jobs}:
        command += ["--program", server] if server else []
    for program in {program for job in jobs for program in job.programs}:
        command += ["--program", program]
    for file in {file for job in jobs for file in job.files}:
        command += ["--file", str(file)]
    command += [job.command for job in jobs]

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace",
                          env={**os.environ, "PATH": stores.search_path()}) as guest:
        for line in guest.stdout or []:
            # A server may have left a message without a line end.
            if figure := line.partition("figure ")[2]:
                store, name, *values = figure.split()
                yield (store, name), [float(value) for value in values]
            else:
                print(line, end="", flush=True)
    if guest.returncode:
        raise ChildProcessError(f"this guest failed: {shlex.join(command)}")
