# SPDX-License-Identifier: GPL-2.0-only
"""Seeded lists of steps on collections. Each starts from an empty cache."""
from dataclasses import dataclass

from collection_commands import KEYS_OF, KINDS, MIXED_KEYS, STRING_KEY, CollectionCommands, flat
from filling import read_all, remove, scan_name
from guarantees import (fields_and_values_step, in_script, in_transaction, joined, step,
                        whole_scan_step)

# A collection is one packed node while its records fit in a page, or while they are few and fit
# in a few pages. Past that it is a tree, which has a third level from about 400 KB.
PAGE_BYTES, FEW, FEW_BYTES = 4070, 128, 16384
HEADER_BYTES, SCORE_BYTES = 2, 9

# Random commands may wreck a collection, so they get copies of this one.
MODEL_KEY = "model"


@dataclass
class Shape:
    """Elements of one size. A hash has value_bytes of that in the value."""
    bytes: int
    value_bytes: int
    most: int
    common_prefix: bool = False

    def sizes(self, kind):
        """Up and down again, by single elements where the packed node ends."""
        record = HEADER_BYTES + self.bytes + (SCORE_BYTES if type_of(kind) == "zset" else 0)
        packed = max(PAGE_BYTES // record, min(FEW, FEW_BYTES // record))
        edge = [size for size in range(packed - 1, packed + 3) if size > 0]
        return [*edge, self.most, self.most // 3, *edge[2::-2], packed // 3, 0]


SHAPES = {
    "short elements, which fill a page": Shape(10, 4, 1200),
    "elements of which 128 are packed": Shape(70, 60, 400),
    "three levels, with a long common prefix": Shape(400, 10, 1500, common_prefix=True),
    "elements longer than a page": Shape(5000, 4990, 120),
    "elements of many pages": Shape(40000, 20000, 6, common_prefix=True),
}


def type_of(kind):
    return "zset" if kind == "lex" else kind


class Episode(CollectionCommands):
    def start(self):
        return [step(["FLUSHALL"]), step(["SET", STRING_KEY, 1])]

    def plain_step(self, kinds):
        return step(self.key_command() if (kind := self.pick(kinds)) == "key"
                    else self.command_on(kind))

    def scripted(self, kinds):
        body = joined(self.some(lambda: self.plain_step(kinds), 3))
        return in_script(body, self.script(body.commands))

    def transacted(self, kinds):
        body = in_transaction(joined(self.some(
            lambda: (self.scripted if self.chance(0.2) else self.plain_step)(kinds))))
        if self.chance(0.7):
            return body
        return joined([step(["WATCH", *MIXED_KEYS]), self.plain_step(kinds), body])

    def any_step(self, kinds):
        return self.pick([self.plain_step] * 6 + [self.scripted, self.transacted])(kinds)


class Mixture(Episode):
    """Small collections of all types, and strings, take each other's keys."""

    def renew(self, kind, key):
        """Without this, most keys would soon be absent or of the wrong type."""
        names = [self.member() for _ in range(self.size)]
        add = {"hash": ["HSET", key, *flat([name, self.value()] for name in names)],
               "set": ["SADD", key, *names], "list": ["RPUSH", key, *names],
               "zset": ["ZADD", key, *flat([self.score(), name] for name in names)],
               "lex": ["ZADD", key, *flat([0, name] for name in names)]}[kind]
        return [step(["TYPE", key]), step(["PEXPIRETIME", key]), step(read_all(type_of(kind), key)),
                step(["DEL", key]), step(add)]

    def steps(self):
        steps = self.start()
        for _ in range(150):
            kind = self.pick(KINDS)
            steps += self.renew(kind, self.pick(KEYS_OF[kind]))
            steps += [self.any_step([*KINDS, "zset", "key"]) for _ in range(10)]
        return steps


class Growth(Episode):
    """One collection grows through each layout and shrinks again. Element n has a name, value
    and score that follow from n, and the elements come and go in a random order."""

    def __init__(self, seed, redis_release, kind, shape):
        super().__init__(seed, redis_release)
        self.kind, self.type, self.shape, self.held = kind, type_of(kind), shape, []

    def name(self, n):
        length = self.shape.bytes - (self.shape.value_bytes if self.kind == "hash" else 0)
        return (bytes.rjust if self.shape.common_prefix else bytes.ljust)(b"%05d" % n, length, b"p")

    def member(self):
        return self.name(self.pick(self.held)) if self.held and self.chance(0.6) else (
            super().member())

    def add(self, numbers):
        names = [self.name(n) for n in numbers]
        if self.kind == "hash":
            values = [(b"%d" % n).ljust(self.shape.value_bytes, b"v") for n in numbers]
            return ["HSET", MODEL_KEY, *flat(zip(names, values))]
        if self.type == "zset":
            scores = [n // 3 if self.kind == "zset" else 0 for n in numbers]
            return ["ZADD", MODEL_KEY, *flat(zip(scores, names))]
        return ["SADD" if self.kind == "set" else self.pick(["LPUSH", "RPUSH"]), MODEL_KEY, *names]

    def remove(self, numbers):
        if self.kind == "list":
            return [self.pick(["LPOP", "RPOP"]), MODEL_KEY, len(numbers)]
        return remove(self.type, MODEL_KEY, *map(self.name, numbers))

    def resize(self, size):
        while len(self.held) != size:
            count = min(abs(size - len(self.held)), self.pick([1, 7, 100, 300]))
            if size > len(self.held):
                numbers = self.random.sample(sorted(set(range(size)) - set(self.held)), count)
                self.held += numbers
                yield step(self.add(numbers))
            else:
                self.random.shuffle(self.held)
                yield step(self.remove([self.held.pop() for _ in range(count)]))
        self.size = size

    def read_model(self):
        if self.kind == "list" or self.chance(0.5):
            return step(read_all(self.type, MODEL_KEY))
        if self.kind == "hash" and self.chance(0.3):
            return fields_and_values_step(MODEL_KEY)
        return whole_scan_step(scan_name(self.type), MODEL_KEY, self.pick([10, 100]))

    def steps(self):
        steps, key, other = self.start(), KEYS_OF[self.kind][0], KEYS_OF[self.kind][-1]
        for size in self.shape.sizes(self.kind):
            steps += [*self.resize(size), self.read_model(),
                      step(["COPY", key, other, "REPLACE"]),
                      step(["COPY", MODEL_KEY, key, "REPLACE"]),
                      *[self.any_step([self.kind]) for _ in range(5)],
                      step(read_all(self.type, key))]
        return [*steps, step(["EXISTS", MODEL_KEY])]


def episodes(seed, redis_release):
    """Yields the name and the steps of each."""
    yield "mixture", Mixture(seed, redis_release).steps()
    for name, shape in SHAPES.items():
        for kind in KINDS:
            growth = Growth(f"{seed}{kind}{name}", redis_release, kind, shape)
            yield f"{kind}: {name}", growth.steps()
