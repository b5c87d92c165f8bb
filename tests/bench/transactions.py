# SPDX-License-Identifier: GPL-2.0-only
"""WATCH, MULTI, EXEC and scripts against Redis's, and how long a commit holds its locks."""

from .boots import Job
from .report import Report, Target, markdown, number, ratio, side_by_side
from .section import Section
from .stores import KVCACHE

FEW, MANY = 250, 1000
COMMITS = {
    "new": "20,000 new keys in an empty cache",
    "values": "20,000 values of 10 KB replaced",
    "huge": "200 values of 1 MB replaced",
    "long-keys": "8,192 new keys of 4,096 bytes",
    "oldest": "the oldest 20,000 of 500,000 keys replaced",
    "deleted": "the oldest 20,000 of 500,000 keys deleted",
}


class Transactions(Section):
    name = "transactions"
    servers = ["gateway", "redis"]

    def jobs(self) -> list[Job]:
        return [*(Job(store, f"multi {FEW} {MANY}", 15) for store in self.servers),
                Job(KVCACHE, "commit", 60)]

    def report(self) -> Report:
        limiter = "MULTI, INCR, PEXPIRE and EXEC"
        script = "EVALSHA of a script of INCR and PEXPIRE"
        loads = {"watch": "WATCH and GET of {:,} keys, then EXEC",
                 "floats": "{:,} INCRBYFLOATs in one MULTI"}
        multi = side_by_side(self.figures, "instructions a key", self.servers, [
            (limiter, "multi", 0),
            (script, "script", 0),
            *((title.format(keys), f"{name}.{keys}", 0)
              for name, title in loads.items() for keys in (FEW, MANY))])
        commits = markdown([["commit", "instructions under the locks"], *(
            [title, number(self.figures.get(KVCACHE, f"locked.{name}"))]
            for name, title in COMMITS.items())])
        return Report({"multi": multi, "commits": commits}, [
            *(ratio(f"{title}: gateway / Redis", "≤", 1, ("gateway", name), ("redis", name))
              for name, title in [("multi", limiter),
                                  (f"watch.{MANY}", loads["watch"].format(MANY))]),
            ratio(f"{script}: gateway / Redis", "≤", 1.2,
                  ("gateway", "script"), ("redis", "script")),
            *(ratio(f"{title.format(MANY)}, for each / of {FEW}", "≤", 1.2,
                    ("gateway", f"{name}.{MANY}"), ("gateway", f"{name}.{FEW}"))
              for name, title in loads.items()),
            *(Target(f"locks held for {title}", "≤", 20_000_000, [(KVCACHE, f"locked.{name}")],
                     digits=0) for name, title in COMMITS.items())])
