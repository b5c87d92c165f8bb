# SPDX-License-Identifier: GPL-2.0-only
"""As test_differential.py, and with the same variables, for collections."""
import reprlib

from episodes import episodes
from guarantees import joined, pairs
from guest import ComparingTest
from resp import QUEUED, Error
from sequences import SEEDS

brief = reprlib.Repr()
brief.maxlist, brief.maxtuple, brief.maxother, brief.maxlevel = 14, 14, 90, 10


def first_difference(ours, theirs):
    """Goes down into two views for as long as they have the same form."""
    if type(ours) is type(theirs) and isinstance(ours, (list, tuple)) and len(ours) == len(theirs):
        for pair in zip(ours, theirs):
            if pair[0] != pair[1]:
                return first_difference(*pair)
    return ours, theirs


class Differential(ComparingTest):
    def commands_of_redis_7_2(self):
        for name, fields in pairs(self.redis("COMMAND", "DOCS")):
            doc = dict(pairs(fields))
            if (doc[b"group"] in (b"hash", b"set", b"sorted-set", b"list")
                    and doc[b"since"] < b"7.3" and not name.startswith(b"b")):
                yield name.decode().upper()

    def compare_episode(self, steps):
        """Returns each command's name, with whether Redis refused it."""
        commands = joined(steps).commands
        ours, theirs = self.client.pipeline(commands), self.redis.pipeline(commands)
        at = 0
        for step in steps:
            replies = [side[at:at + len(step.commands)] for side in (ours, theirs)]
            views = [step.view(side) for side in replies]
            if views[0] != views[1]:
                history = [*commands[max(at - 5, 0):at], "and then", *step.commands]
                found, expected = map(brief.repr, first_difference(*views))
                self.fail("\n".join([f"command {at}, after", *map(brief.repr, history),
                                     f"kvcache: {found}", f"Redis {self.version}: {expected}"]))
            at += len(step.commands)
        return [(command[0], isinstance(reply, Error))
                for command, reply in zip(commands, theirs) if reply != QUEUED]

    def compare(self, protocol):
        self.client("HELLO", protocol)
        self.redis("HELLO", protocol)
        outcomes = []
        for seed in SEEDS:
            for name, steps in episodes(f"resp{protocol}{seed}", self.release):
                with self.subTest(name, SEED=seed):
                    outcomes += self.compare_episode(steps)
        ran = {name for name, refused in outcomes if not refused}
        self.assertEqual(set(self.commands_of_redis_7_2()) - ran, set(), "these were not compared")
        print(f"# {len(outcomes)} commands agree with Redis {self.version}")

    def test_in_resp2(self):
        self.compare(2)

    def test_in_resp3(self):
        self.compare(3)
