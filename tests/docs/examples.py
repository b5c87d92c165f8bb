#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Usage: tests/docs/examples.py PAGE...

Runs the examples of Markdown pages, and prints TAP. docs/contributing.md says
what each kind of block must do.
"""

import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

WORK = Path("build/docs")
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
END_OF_STEP = re.compile(r"\n@@@ status (\d+)\n")

# Copied into the guest if an example names them.
PROGRAMS = ["jq", "promtool", "redis-benchmark", "redis-cli", "redis-server", "setpriv"]

PRELUDE = """\
sudo() { "$@"; }
cd "$(mktemp -d)"
"""

# A test's name, and what is wrong, or "".
Result = tuple[str, str]


@dataclass
class Block:
    place: str
    language: str
    text: str


@dataclass
class Step:
    place: str
    command: str
    expected: list[str] = field(default_factory=list)


def blocks_of(page: Path) -> Iterator[Block]:
    text = page.read_text()
    for match in FENCE.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        yield Block(f"{page}:{line}", match[2], re.sub(f"(?m)^{match[1]}", "", match[3]))


def complaint(command: list[str], stdin: str) -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    return f"exit status {done.returncode}\n{done.stderr}" if done.returncode else ""


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    for link in re.findall(r"\]\(([^):]+)\)", FENCE.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"{link} leads nowhere"


def make_targets() -> set[str]:
    database = subprocess.run(["make", "-pq", "FORCE"], capture_output=True, text=True).stdout
    return set(re.findall(r"(?m)^([a-z][\w-]*):(?!=)", database))


def unknown_targets(page: Path, targets: set[str]) -> Iterator[str]:
    for name in re.findall(r"(?m)(?:^|`|sudo |&& )make ([a-z][\w-]*)", page.read_text()):
        if name not in targets:
            yield f"make has no target {name}"


def console_steps(block: Block) -> list[Step]:
    steps: list[Step] = []
    for line in block.text.splitlines():
        if steps and steps[-1].command.endswith(("\\", "|")):
            steps[-1].command += "\n" + line
        elif line.startswith("$ "):
            steps.append(Step(block.place, line[2:]))
        elif steps:
            steps[-1].expected.append(line)
        else:
            sys.exit(f'Bail out! {block.place}: a console block starts with "$ "')
    return steps


def compile_example(block: Block, program: Path) -> str:
    return complaint(["cc", "-Wall", "-Wextra", "-Werror", "-Iuserspace/libkvcache", "-o",
                      str(program), "-xc", "-", "-xnone", "build/lib/libkvcache.a"], block.text)


def trimmed(text: str) -> str:
    return re.sub(r"(?m)[ \t]+$", "", text).strip("\n")


def mismatch(step: Step, output: str, status: int) -> str:
    expected = trimmed("\n".join(step.expected))
    pattern = ".*".join(map(re.escape, expected.split("...")))
    explained = status == 0 or expected.strip(".\n")
    if explained and re.fullmatch(pattern, trimmed(output), re.S):
        return ""
    return f"expected:\n{expected}\ngot, with exit status {status}:\n{output}"


def guest_command(page: Path, steps: list[Step]) -> str:
    """Writes the page's script, and returns what runs it on a terminal."""
    script = WORK / f"{page.stem}.sh"
    lines = [f"{step.command}\nprintf '\\n@@@ status %d\\n' $?\n" for step in steps]
    if not re.match(r"(sudo )?(insmod|modprobe) ", steps[0].command):
        lines.insert(0, "modprobe kvcache\n")
    script.write_text(PRELUDE + "".join(lines))
    return f"timeout 60 script -qc {shlex.quote(f'bash {script}')} /dev/null >/out/{page.stem}; :"


def run_in_guest(sessions: dict[Path, list[Step]]) -> Iterator[Result]:
    commands = [guest_command(page, steps) for page, steps in sessions.items()]
    named = " ".join(step.command for steps in sessions.values() for step in steps)
    programs = ["bash", "script"] + [name for name in PROGRAMS if name in named]
    guest = subprocess.run(
        ["tests/vm/run", "--no-load", "--file", str(WORK), "--out", str(WORK / "out"),
         "--env", "TERM=dumb", "--console", str(WORK / "console.log")]
        + [f"--program={name}" for name in programs] + commands,
        stdout=subprocess.PIPE, text=True)
    yield "the guest stays sound", f"{guest.stdout}\nthe run failed" if guest.returncode else ""
    if guest.returncode == 0:
        for page, steps in sessions.items():
            yield from compare(steps, on_screen((WORK / "out" / page.stem).read_bytes()))


def on_screen(output: bytes) -> str:
    """Leaves out what a progress line wrote and then erased."""
    text = output.decode(errors="replace").replace("\r\n", "\n")
    return re.sub(r"(?m)^.*\r\x1b\[K", "", text)


def compare(steps: list[Step], transcript: str) -> Iterator[Result]:
    parts = END_OF_STEP.split(transcript)
    outcomes = list(zip(parts[::2], map(int, parts[1::2])))
    for index, step in enumerate(steps):
        name = f"{step.place}: {step.command.splitlines()[0].split('#')[0].strip()}"
        if index == len(outcomes):
            yield name, f"it never ended, and printed:\n{parts[-1]}"
            return
        yield name, mismatch(step, *outcomes[index])


def check_blocks(page: Path, steps: list[Step]) -> Iterator[Result]:
    """Checks what the host can, and adds to steps what needs the guest."""
    for index, block in enumerate(blocks_of(page)):
        if block.language == "sh":
            yield f"{block.place}: is valid shell", complaint(["bash", "-n"], block.text)
        elif block.language == "console":
            steps += console_steps(block)
        elif block.language == "c" and re.search(r"\bmain\(", block.text):
            program = WORK / f"{page.stem}-example-{index}"
            yield f"{block.place}: compiles", compile_example(block, program)
            steps.append(Step(block.place, str(program.resolve()), ["..."]))


def check(pages: list[Path]) -> Iterator[Result]:
    targets = make_targets()
    sessions: dict[Path, list[Step]] = {}
    for page in pages:
        steps: list[Step] = []
        yield f"{page}: links and make targets exist", "\n".join(
            [*broken_links(page), *unknown_targets(page, targets)])
        yield from check_blocks(page, steps)
        if steps:
            sessions[page] = steps
    if sessions:
        yield from run_in_guest(sessions)


def main() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    number = 0
    for number, (name, problem) in enumerate(check([Path(arg) for arg in sys.argv[1:]]), 1):
        for line in problem.splitlines():
            print("#", line)
        print("not ok" if problem else "ok", number, name, flush=True)
    print(f"1..{number}")


if __name__ == "__main__":
    main()
