# SPDX-License-Identifier: GPL-2.0-only
"""Random commands on hashes, sets, sorted sets and lists, whose effect Redis defines."""
from sequences import EXACT_FROM_S, FLOATS, MAX, NOT_INTEGERS, Generator

# A range of members is defined only where all scores are equal. So the kind "lex" is a sorted
# set whose scores are all 0, and no command of another kind writes to its key.
KEYS_OF = {"hash": ["h"], "set": ["s", "s", "s2"], "zset": ["z", "z", "z2"],
           "list": ["l", "l", "l2"], "lex": ["lex"]}
KINDS = list(KEYS_OF)
MIXED_KEYS = ["h", "s", "s2", "z", "z2", "l", "l2", "other"]
# Each holds its type, or nothing, for good.
STRING_KEY, ABSENT_KEY = "string", "absent"

ODD_MEMBERS = [b"", b"\0", b"a\0b", b"a\r\nb", b"\xff\xfe", b"7", b"-7", b"07", b"(", b"+", b"nx"]
SCORES = [0, 1, 1, 2, -1, 5, 40, "0.5", "-2.25", "1e2", "+3", "inf", "-inf", "+inf"]
# Redis 7.0 prints 17 digits where later ones print the fewest that are exact.
LONG_SCORES = ["0.1", "-0", "1700000000123", "1700000000.123456", "1e-7", "1e17", "1e21", "1e308",
               "5e-324", 2**53 + 1, "0x10", "Infinity"]
PATTERNS = ["*", "*1*", "*[05]", "?", "", "p*2", "0*", "\\a", "[^p0]*"]
# There is no vast negative count, for which Redis would run out of memory.
JUNK = [*NOT_INTEGERS, MAX, -MAX - 1, -1, 0, 2, "nan", "1e999", "(", "[", "(nan", "LIMIT", "COUNT",
        "WITHSCORES", "NX"]
VAST = [MAX, -MAX, MAX + 1, -MAX - 1, -MAX - 2, 2**64]


def flat(groups):
    return [word for group in groups for word in group]


class CollectionCommands(Generator):
    """Aims at collections of about self.size elements, of which self.name(n) gives the nth."""

    size = 5

    def name(self, n):
        return b"%d" % n

    def key(self):
        return self.pick(MIXED_KEYS)

    def key_of(self, kind):
        if kind == "lex":
            return "lex"
        return self.key() if self.chance(0.08) else self.pick(KEYS_OF[kind])

    def some(self, make, most=4):
        return [make() for _ in range(self.random.randint(1, most))]

    def maybe(self, *words):
        return list(words) if self.chance(0.5) else []

    def member(self):
        if self.chance(0.1):
            return self.pick(ODD_MEMBERS)
        return self.name(self.random.randrange(self.size + self.size // 4 + 2))

    def members(self):
        return self.some(self.member)

    def rank(self):
        size = self.size
        return self.pick([0, 0, 1, -1, -1, -2, size - 1, size, -size, -size - 1, MAX, -MAX,
                          *[self.random.randint(-size, size) for _ in range(8)]])

    def ranks(self):
        return [self.rank(), self.rank()]

    def count(self):
        """Redis changes its method at a third and a fifth of the size, and at the size."""
        return self.pick([0, 1, 1, 2, 3, self.size // 4, self.size - 1 if self.size else 0,
                          self.size, self.size + 5])

    def signed_count(self):
        return self.count() * self.pick([1, -1])

    def score(self):
        if self.modern and self.chance(0.2):
            return self.pick(LONG_SCORES)
        return self.pick([self.pick(SCORES), self.random.randint(0, self.size // 3)])

    def scores(self):
        return [self.pick([end, f"{self.pick(['', '('])}{self.score()}", self.score()])
                for end in ("-inf", "+inf")]

    def names(self):
        return [self.pick([end, end, b"[" + self.member(), b"(" + self.member(),
                           self.pick([b"[", b"("]) + self.member()[:-1]]) for end in "-+"]

    def limit(self):
        return self.maybe("LIMIT", self.pick([0, 1, -1, self.count()]),
                          self.pick([-1, self.count(), self.count()]))

    def counted_keys(self, *kinds):
        keys = self.some(lambda: self.key_of(self.pick(kinds)), 3)
        return [len(keys), *keys]

    def scan(self, name, key):
        return [name, key, 0, *self.maybe("MATCH", self.pick(PATTERNS)), "COUNT", 100000]

    def hash_command(self):
        pick, key, field = self.pick, self.key_of("hash"), self.member()
        counter = pick([field, "n", "n"])
        return pick([
            lambda: [pick(["HSET", "HSET", "HMSET"]), key,
                     *flat(self.some(lambda: [pick([self.member(), counter]), self.value()]))],
            lambda: ["HSETNX", key, field, self.value()],
            lambda: [pick(["HGET", "HEXISTS", "HSTRLEN"]), key, field],
            lambda: [pick(["HMGET", "HDEL"]), key, *self.members()],
            lambda: [pick(["HLEN", "HGETALL", "HKEYS", "HVALS"]), key],
            lambda: ["HINCRBY", key, counter, self.number()],
            lambda: ["HINCRBYFLOAT", key, counter, pick(FLOATS)],
            lambda: ["HRANDFIELD", key,
                     *self.maybe(self.signed_count(), *self.maybe("WITHVALUES"))],
            lambda: self.scan("HSCAN", key),
        ])()

    def set_command(self):
        pick, key = self.pick, self.key_of("set")
        sources = self.counted_keys("set")
        return pick([
            lambda: ["SADD", key, *self.members()],
            lambda: [pick(["SADD", "SREM", "SMISMEMBER"]), key, *self.members()],
            lambda: ["SISMEMBER", key, self.member()],
            lambda: [pick(["SCARD", "SMEMBERS"]), key],
            lambda: ["SMOVE", key, self.key_of("set"), self.member()],
            lambda: ["SPOP", key, *self.maybe(self.count())],
            lambda: ["SRANDMEMBER", key, *self.maybe(self.signed_count())],
            lambda: [pick(["SUNION", "SINTER", "SDIFF"]), *sources[1:]],
            lambda: [pick(["SUNIONSTORE", "SINTERSTORE", "SDIFFSTORE"]), key, *sources[1:]],
            lambda: ["SINTERCARD", *sources, *self.maybe("LIMIT", self.count())],
            lambda: self.scan("SSCAN", key),
        ])()

    def list_command(self):
        pick, key = self.pick, self.key_of("list")
        ends = [pick(["LEFT", "RIGHT", "left"]) for _ in range(2)]
        element = pick([self.member(), self.member(), self.value()])
        return pick([
            lambda: [pick(["LPUSH", "RPUSH"]), key, *self.members(), element],
            lambda: [pick(["LPUSH", "RPUSH", "LPUSHX", "RPUSHX"]), key, *self.members()],
            lambda: [pick(["LPOP", "RPOP"]), key, *self.maybe(self.count())],
            lambda: pick([["LLEN", key], ["LINDEX", key, self.rank()]]),
            lambda: [pick(["LRANGE", "LTRIM"]), key, *self.ranks()],
            lambda: ["LSET", key, self.rank(), element],
            lambda: ["LINSERT", key, pick(["BEFORE", "after"]), self.member(), element],
            lambda: ["LREM", key, pick([0, 1, -1, 2, -2, MAX]), self.member()],
            lambda: ["LPOS", key, self.member(), *self.options([
                lambda: ["RANK", pick([1, 2, -1, -2])], lambda: ["COUNT", pick([0, 1, 2])],
                lambda: ["MAXLEN", self.count()]])],
            lambda: pick([["LMOVE", key, self.key_of("list"), *ends],
                          ["RPOPLPUSH", key, self.key_of("list")]]),
            lambda: ["LMPOP", *self.counted_keys("list"), ends[0],
                     *self.maybe("COUNT", self.count())],
        ])()

    def zadd(self, key):
        flags = self.options([self.words("NX", "XX", "GT", "LT", "CH", "ch", "INCR")])
        most = 1 if "INCR" in flags and self.chance(0.9) else 4
        return ["ZADD", key, *flags, *flat(self.some(lambda: [self.score(), self.member()], most))]

    def zrange(self, key, bounds, by):
        """ZRANGE or ZRANGESTORE. With REV, a range of scores or of members has its end first."""
        rev = self.maybe("REV")
        words = [key, *(reversed(bounds) if rev and by else bounds), *by, *rev,
                 *(self.limit() if by or self.chance(0.1) else [])]
        if self.chance(0.3):
            return ["ZRANGESTORE", self.key_of("zset"), *words]
        return ["ZRANGE", *words, *self.maybe("WITHSCORES")]

    def combination(self):
        name = self.pick(["ZUNION", "ZINTER", "ZDIFF"])
        sources = self.counted_keys("zset", "zset", "set", "lex")
        weights = [1, 2, 0, -1, "inf", *(["0.1"] if self.modern else [])]
        options = [] if name == "ZDIFF" and self.chance(0.9) else self.options([
            lambda: ["WEIGHTS", *[self.pick(weights) for _ in sources[1:]]],
            lambda: ["AGGREGATE", self.pick(["SUM", "MIN", "max"])]])
        if self.chance(0.5):
            return [name + "STORE", self.key_of("zset"), *sources, *options]
        return [name, *sources, *options, *self.maybe("WITHSCORES")]

    def zset_command(self):
        pick, key, with_scores = self.pick, self.key_of("zset"), self.maybe("WITHSCORES")
        return pick([
            lambda: self.zadd(key), lambda: self.zadd(key), lambda: self.zadd(key),
            self.combination, self.combination, self.combination,
            lambda: ["ZINCRBY", key, self.score(), self.member()],
            lambda: pick([["ZCARD", key], ["ZSCORE", key, self.member()]]),
            lambda: [pick(["ZMSCORE", "ZREM"]), key, *self.members()],
            lambda: [pick(["ZRANK", "ZREVRANK"]), key, self.member(), *self.maybe("WITHSCORE")],
            lambda: [pick(["ZCOUNT", "ZREMRANGEBYSCORE"]), key, *self.scores()],
            lambda: pick([["ZREVRANGE", key, *self.ranks(), *with_scores],
                          ["ZREMRANGEBYRANK", key, *self.ranks()]]),
            lambda: [*pick([["ZRANGEBYSCORE", key, *self.scores()],
                            ["ZREVRANGEBYSCORE", key, *reversed(self.scores())]]),
                     *with_scores, *self.limit()],
            lambda: self.zrange(key, self.ranks(), []),
            lambda: self.zrange(key, self.scores(), ["BYSCORE"]),
            lambda: [pick(["ZPOPMIN", "ZPOPMAX"]), key, *self.maybe(self.count())],
            lambda: ["ZMPOP", *self.counted_keys("zset"), pick(["MIN", "max"]),
                     *self.maybe("COUNT", self.count())],
            lambda: ["ZINTERCARD", *self.counted_keys("zset", "set"),
                     *self.maybe("LIMIT", self.count())],
            lambda: ["ZRANDMEMBER", key, *self.maybe(self.signed_count(), *with_scores)],
            lambda: self.scan("ZSCAN", key),
        ])()

    def lex_command(self):
        pick = self.pick
        key = pick([STRING_KEY, ABSENT_KEY]) if self.chance(0.1) else "lex"
        return pick([
            lambda: [pick(["ZLEXCOUNT", "ZREMRANGEBYLEX"]), key, *self.names()],
            lambda: ["ZRANGEBYLEX", key, *self.names(), *self.limit()],
            lambda: ["ZREVRANGEBYLEX", key, *reversed(self.names()), *self.limit()],
            lambda: self.zrange(key, self.names(), ["BYLEX"]),
            lambda: pick([["ZRANK", key, self.member()], ["ZREM", key, *self.members()]]),
        ])()

    def spoil(self, command):
        """Cuts a command short, adds a word to it, or replaces one past its first key."""
        # A scan with another cursor or count may stop anywhere.
        if command[0].endswith("SCAN"):
            return self.pick([command[:2], command[:-1], [*command[:-1], self.pick([0, -1, "x"])],
                              [*command[:2], "x"], [*command, "TYPE", "set"]])
        at = self.random.randint(2, len(command))
        if self.chance(0.3):
            return command[:at - 1]
        return [*command[:at], self.pick(JUNK), *command[at + 1:]]

    def redis_is_a_guide(self, command):
        name, vast = command[0], [word for word in command if word in VAST]
        # Redis 8.8 cuts this index to 32 bits in a small list, and so sets the wrong element.
        if name == "LSET":
            return not vast
        if self.modern:
            return True
        # Given a negative offset, Redis 8.0 returns elements of a large sorted set.
        if self.release > (7, 0):
            return not any(word == "LIMIT" and str(offset).startswith("-")
                           for word, offset in zip(command, command[1:]))
        # Redis 7.0 has no WITHSCORE. It also differs on vast scores and counts, and in one error.
        return not (name in ("ZRANK", "ZREVRANK") and len(command) > 3
                    or name.startswith(("ZADD", "ZINCRBY", "ZUNION", "ZINTER", "LREM", "LPOS"))
                    and vast
                    or name == "HINCRBYFLOAT" and {"inf", "1e999"} & set(command))

    def command_on(self, kind):
        while True:
            command = getattr(self, kind + "_command")()
            command = self.spoil(command) if self.chance(0.15) else command
            if self.redis_is_a_guide(command):
                return command

    def key_command(self):
        pick, key = self.pick, self.key
        return pick([
            self.exact, self.exact, self.exact,
            lambda: [pick(["TYPE", "PEXPIRETIME", "PEXPIRETIME"]), key()],
            lambda: ["PEXPIREAT", key(), EXACT_FROM_S * 1000 + self.random.randrange(1000)],
            lambda: [pick(["RENAME", "COPY"]), key(), key()],
            lambda: ["INCRBYFLOAT", key(), 1],
            lambda: ["SCAN", 0, "TYPE", pick(["hash", "set", "ZSET", "list", "string", "stream"]),
                     "COUNT", 100000],
        ])()
