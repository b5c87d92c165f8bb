# SPDX-License-Identifier: GPL-2.0-only
"""What Redis guarantees of a reply that is unordered or random.

A step is some commands and a view, which turns their replies into what must be equal on any two
servers. Redis's own replies go through the view too, so a view cannot ask for too much.
"""
from collections import Counter
from dataclasses import dataclass
from typing import Callable

from resp import Error, Null, Scalar
from sequences import EXACT_FROM_S

UNORDERED = {"HKEYS", "HVALS", "SMEMBERS", "SUNION", "SINTER", "SDIFF"}
CONTENTS = {"HRANDFIELD": ["HGETALL"], "SRANDMEMBER": ["SMEMBERS"], "SPOP": ["SMEMBERS"],
            "ZRANDMEMBER": ["ZRANGE", 0, -1, "WITHSCORES"]}
SCRATCH_KEY = "scratch"

WHOLE_SCAN = """local cursor, found = '0', {}
repeat
    local reply = redis.call(ARGV[1], KEYS[1], cursor, 'COUNT', ARGV[2])
    cursor = reply[1]
    for _, word in ipairs(reply[2]) do found[#found + 1] = word end
until cursor == '0'
return {cursor, found}"""


@dataclass
class Step:
    commands: list
    view: Callable


def exact(reply):
    """Tells a set from an array, which == does not."""
    if isinstance(reply, list):
        return type(reply).__name__, [exact(item) for item in reply]
    return reply


def unsigned_zeros(reply):
    """Redis keeps the sign of a score of -0 in a large sorted set, and drops it in a small one."""
    if isinstance(reply, list):
        return type(reply)(map(unsigned_zeros, reply))
    return b"0" if reply == b"-0" else Scalar(b",0") if reply == Scalar(b",-0") else reply


def pairs(reply):
    """They come as a map, as an array of arrays, or as one flat array."""
    if isinstance(reply, dict):
        return list(reply.items())
    if reply and isinstance(reply[0], list):
        return [tuple(pair) for pair in reply]
    return list(zip(reply[::2], reply[1::2], strict=True))


def scanned(name, reply):
    """A scan may give an element twice. ZSCAN prints more digits for a large sorted set."""
    cursor, found = reply
    if name == "ZSCAN":
        return cursor, sorted({(member, float(score)) for member, score in pairs(found)})
    return cursor, type(found), sorted(set(pairs(found) if name == "HSCAN" else found))


def defined(name, reply):
    """For a command that chooses nothing at random."""
    if name == "PEXPIRETIME" and isinstance(reply, int) and 0 < reply < EXACT_FROM_S * 1000:
        return "a deadline that came from a TTL"
    if not isinstance(reply, (list, dict)):
        return unsigned_zeros(reply) if name[0] == "Z" else reply
    if name.endswith("SCAN"):
        return scanned(name, reply)
    if name == "HGETALL":
        return type(reply), sorted(pairs(reply))
    if name in UNORDERED:
        return type(reply), sorted(reply)
    return exact(unsigned_zeros(reply) if name[0] == "Z" else reply)


def sampled(command, contents, reply):
    """Gives the reply's form and size, what it has that the key lacks, and what it repeats."""
    if reply is None or isinstance(reply, (Error, Null)):
        return reply
    population = contents if command[0][0] == "S" else pairs(unsigned_zeros(contents))
    sample = reply if isinstance(reply, list) else [reply]
    form = type(reply), len(sample), {type(item) for item in sample}
    if len(command) == 4:
        sample = pairs(unsigned_zeros(reply))
    elif command[0][0] != "S":
        population = [member for member, _ in population]
    may_repeat = len(command) > 2 and int(command[2]) < 0
    return (form, set(sample) - set(population),
            may_repeat or [item for item, times in Counter(sample).items() if times > 1])


def contents_command(name, key):
    return [CONTENTS[name][0], key, *CONTENTS[name][1:]]


def sample_step(command):
    return Step([contents_command(*command[:2]), command],
                lambda replies: sampled(command, *replies))


def pop_step(command):
    """The two servers pop different members, so they do it to a copy of the key."""
    def view(replies):
        before, popped, after, exists = replies[1:5]
        if isinstance(popped, Error):
            return popped
        gone = set(popped) if isinstance(popped, list) else {popped}
        return sampled(command, before, popped), set(after) ^ (set(before) - gone), exists

    members = ["SMEMBERS", SCRATCH_KEY]
    return Step([["COPY", command[1], SCRATCH_KEY], members, ["SPOP", SCRATCH_KEY, *command[2:]],
                 members, ["EXISTS", SCRATCH_KEY], ["DEL", SCRATCH_KEY]], view)


def step(command):
    if command[0] in CONTENTS and len(command) > 1:
        return pop_step(command) if command[0] == "SPOP" else sample_step(command)
    return Step([command], lambda replies: defined(command[0], replies[0]))


def whole_scan_step(name, key, count):
    return Step([["EVAL", WHOLE_SCAN, 1, key, name, count]],
                lambda replies: defined(name, replies[0]))


def fields_and_values_step(key):
    """Their order is free, but it is the same for both."""
    return Step([["HKEYS", key], ["HVALS", key]],
                lambda replies: sorted(zip(*replies, strict=True)))


def joined(steps):
    def view(replies):
        rest = iter(replies)
        return [part.view([next(rest) for _ in part.commands]) for part in steps], list(rest)
    return Step([command for part in steps for command in part.commands], view)


def in_transaction(body):
    def view(replies):
        return replies[:-1], body.view(replies[-1]) if type(replies[-1]) is list else replies[-1]
    return Step([["MULTI"], *body.commands, ["EXEC"]], view)


def in_script(body, script):
    """The script is SCRIPT of sequences.py. It pairs each reply, unless nil, with its Lua type."""
    def view(replies):
        if isinstance(replies[0], Error):
            return replies[0]
        return ([pair[0] for pair in replies[0]],
                body.view([pair[1] if pair[1:] else None for pair in replies[0]]))
    return Step([script], view)
