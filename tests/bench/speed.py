# SPDX-License-Identifier: GPL-2.0-only
"""Instructions for one operation, the slowest operation, and scaling."""

from pathlib import Path

from . import charts
from .boots import Job
from .copies import Copies
from .report import Report, Target, markdown, number, ratio, side_by_side
from .section import Section
from .stores import KVCACHE, POLICIES, TITLES

STORES = [*POLICIES, "redis", "memcached", "bpf", "lmdb", "floor"]
SIZES = {4096: "4 KB", 65536: "64 KB", 1048576: "1 MB"}


class Speed(Section):
    name = "speed"

    def jobs(self) -> list[Job]:
        jobs = [Job("floor", "costs get", 1), Job("bpf", "costs get miss set", 2),
                Job("lmdb", "costs get miss get-batch set", 4)]
        for store in *POLICIES, "redis", "memcached":
            jobs += [Job(store, "costs get miss get-batch set set-ttl incr", 11),
                     Job(store, "evicting-set", 5)]
        return jobs

    def report(self) -> Report:
        rows = {"get": "GET hit", "miss": "GET miss", "get-batch": "GET in 32s, per key",
                "set": "SET", "set-ttl": "SET with a TTL", "set-evict": "SET that evicts",
                "incr": "INCR"}
        empty_ioctls = {"get": 2, "get-batch": 1.3}
        cheaper = [("get", "redis", 12), ("get", "memcached", 10), ("get", "bpf", 1.7),
                   ("get-batch", "redis", 2.5), ("set", "redis", 7), ("set", "bpf", 1),
                   ("set-ttl", "redis", 11), ("set-evict", "redis", 7), ("incr", "redis", 11)]
        targets = []
        for store, policy in POLICIES.items():
            targets += [ratio(f"{rows[name]}: {policy} / empty ioctl", "≤", limit,
                              (store, name), ("floor", "get"))
                        for name, limit in empty_ioctls.items()]
            targets += [ratio(f"{rows[name]}: {TITLES[peer]} / {policy}", "≥", limit,
                              (peer, name), (store, name))
                        for name, peer, limit in cheaper]
        table = side_by_side(self.figures, "instructions", STORES,
                             [(title, name, 0) for name, title in rows.items()])
        return Report({"speed": table}, targets)

    def draw(self, folder: Path) -> None:
        from_copy = charts.Bar("kvcache, local copy", charts.COLOURS[KVCACHE],
                               Copies(self.figures.path.parent).figures.get(KVCACHE, "hot"))
        with charts.panels(folder / "speed.svg", 2, 2.6) as (left, right):
            charts.bars(left, self.figures, STORES, "get", "Instructions for a GET",
                        first=[from_copy])
            charts.bars(right, self.figures, STORES, "set", "Instructions for a SET")


class Values(Section):
    name = "values"
    stores = [KVCACHE, "redis", "memcached", "lmdb"]

    def jobs(self) -> list[Job]:
        return [Job(store, "large-values " + " ".join(map(str, SIZES)), 12)
                for store in self.stores]

    def report(self) -> Report:
        rows = {f"{operation}.{size}": f"{operation.upper()} of {title}"
                for operation in ("get", "set") for size, title in SIZES.items()}
        times_lmdb = {"get.4096": 1, "get.65536": 1, "set.65536": 1.2, "set.1048576": 1.2}
        table = side_by_side(self.figures, "instructions", self.stores,
                             [(title, name, 0) for name, title in rows.items()])
        return Report({"values": table}, [
            ratio(f"{rows[name]}: LRU / LMDB", "≤", limit, (KVCACHE, name), ("lmdb", name))
            for name, limit in times_lmdb.items()])


class Patches(Section):
    name = "patches"
    operations = ["append", "setrange", "getrange"]
    small, large = 8 << 10, 8 << 20

    def jobs(self) -> list[Job]:
        return [Job(KVCACHE, f"patches {self.small} {self.large}", 20)]

    def report(self) -> Report:
        table = markdown([["instructions", "in 8 KiB", "in 8 MiB"], *(
            [f"{operation.upper()} of 20 bytes",
             *(number(self.figures.get(KVCACHE, f"{operation}.{size}"))
               for size in (self.small, self.large))]
            for operation in self.operations)])
        return Report({"patches": table}, [
            ratio(f"{operation.upper()} in 8 MiB / in 8 KiB", "≤", 4,
                  (KVCACHE, f"{operation}.{self.large}"), (KVCACHE, f"{operation}.{self.small}"))
            for operation in self.operations])


class Gateway(Section):
    name = "gateway"
    rows = {"get": "GET", "set": "SET", "get-pipeline": "GET in pipelines of 32",
            "set-batch": "SET in pipelines of 32"}

    def jobs(self) -> list[Job]:
        return [Job(store, "costs " + " ".join(self.rows), 10) for store in ("gateway", "redis")]

    def report(self) -> Report:
        table = side_by_side(self.figures, "instructions a key", ["gateway", "redis"],
                             [(title, name, 0) for name, title in self.rows.items()])
        return Report({"gateway": table}, [
            ratio(f"{title}: gateway / Redis", "≤", 1, ("gateway", name), ("redis", name))
            for name, title in self.rows.items()])


class Latency(Section):
    name = "latency"
    events = {"growth": "growth to 1,000,000 keys", "flush": "a flush of them",
              "expiry": "expiry of 200,000 keys", "eviction": "eviction"}

    def jobs(self) -> list[Job]:
        return [Job("floor", "noise", 1)] + [
            job for store in POLICIES
            for job in (Job(store, "growth", 30), Job(store, "disturbances", 18))]

    def report(self) -> Report:
        rows = [(f"{operation.upper()} at {keys:,} keys", f"{operation}.{keys}", 0)
                for operation in ("get", "set") for keys in (10_000, 1_000_000)]
        for name, title in self.events.items():
            rows += [(f"slowest call during {title}", f"slowest.{name}", 0),
                     ("... counting only the caller's own work", f"own.{name}", 0)]
        rows.append(("slowest call of an undisturbed guest", "slowest.noise", 0))
        targets = []
        for store, policy in POLICIES.items():
            targets += [ratio(f"{operation.upper()} at 1,000,000 keys / at 10,000: {policy}", "≤",
                              1.15, (store, f"{operation}.1000000"), (store, f"{operation}.10000"))
                        for operation in ("get", "set")]
            targets += [Target(f"slowest call during {title}: {policy}", "≤", 1_000_000,
                               [(store, f"slowest.{name}")], digits=0)
                        for name, title in self.events.items()]
        return Report({"latency": side_by_side(self.figures, "instructions", STORES, rows)},
                      targets)


class Scaling(Section):
    name = "scaling"
    guest_options = ["--cpus", "2"]
    loads = {1: "one hot key", 4096: "4,096 keys"}

    def jobs(self) -> list[Job]:
        return [Job(store, "scaling 1 4096", 10) for store in (*POLICIES, "floor")]

    def report(self) -> Report:
        table = side_by_side(self.figures, "two readers / one", STORES, [
            (title, f"speedup.{keys}", 2) for keys, title in self.loads.items()])
        return Report({"scaling": table}, [
            Target(f"two readers / one, {title}: {policy}", "≥", 1.7, [(store, f"speedup.{keys}")])
            for store, policy in POLICIES.items() for keys, title in self.loads.items()])
