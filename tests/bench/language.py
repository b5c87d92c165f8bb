# SPDX-License-Identifier: GPL-2.0-only
"""What a call costs from another language, through a binding and through its peers."""

from dataclasses import dataclass
from pathlib import Path

from .boots import Job
from .figures import Key
from .report import Report, Target, markdown, number, ratio
from .section import Section

OPERATIONS = {"get": "GET", "set": "SET", "hot": "GET of a hot key"}


@dataclass(frozen=True)
class Client:
    """A row of the table. One that keeps the keys itself runs beside the store "floor"."""
    title: str
    store: str
    label: str  # the argument that makes the language's program use this client
    seconds: float
    operations: str = "get,set"

    def key(self, operation: str) -> Key:
        return self.store, f"{self.label}.{operation}"

    def cheaper_than(self, peer: "Client", operation: str, times: float) -> Target:
        return ratio(f"{OPERATIONS[operation]}: {peer.title} / {self.title}", "≥", times,
                     peer.key(operation), self.key(operation))


class Language(Section):
    """guest/client.c says what the language's program does."""
    command: str  # runs that program, given a client's label
    files: tuple[Path, ...] = ()
    programs: tuple[str, ...] = ()
    clients: list[Client]
    targets: list[Target]

    def jobs(self) -> list[Job]:
        return [Job(client.store,
                    f"client {client.label} {client.operations} {self.command} {client.label}",
                    client.seconds, self.files, self.programs) for client in self.clients]

    def report(self) -> Report:
        operations = [operation for operation in OPERATIONS
                      if any(operation in client.operations for client in self.clients)]
        table = markdown([
            ["instructions", *(OPERATIONS[operation] for operation in operations)],
            *([client.title, *(number(self.figures.get(*client.key(operation)))
                               for operation in operations)] for client in self.clients)])
        return Report({self.name: table}, self.targets)
