# SPDX-License-Identifier: GPL-2.0-only
"""Lua scripts where kvcache goes its own way: limits, the sandbox, conflicts and databases."""
import hashlib

from guest import SPARE_PORT, GatewayTest, wait_until
from resp import NIL, OK, PONG, Error, encode

TIMEOUT = "ran past --script-timeout-ms"
NO_MEMORY = "needs more than --script-memory"
NOSCRIPT = Error("NOSCRIPT No matching script. Please use EVAL.")
WRITE = "redis.call('set', 'written', 1) "

# Left alone, each of these runs for minutes or for ever, in little memory.
ENDLESS = [
    "while true do end",
    "while true do pcall(function() while true do end end) end",
    "local function spin() while true do end end while true do xpcall(spin, spin) end",
    "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
    "while true do redis.pcall('incr', 'n') end",
    "return ('a'):rep(100):find(('a*'):rep(20) .. 'b')",
    "return ('a'):rep(100):gsub(('.-'):rep(20) .. 'b', '')",
    "for word in ('a'):rep(100):gmatch(('a*'):rep(20) .. 'b') do end",
    "table.insert({}, -2^31, 1)",
    "while true do (''):rep(2^31 - 1) end",
    "return loadstring('return a' .. (' or a'):rep(300000))",
    "while true do pcall(cjson.encode, {1.5, 'a'}) string.format('%99.99f', 1e308) end",
]

GREEDY = [
    "local t = {} while true do t = {t} end",
    "local s = 'x' while true do pcall(function() s = s .. s end) end",
    "return ('x'):rep(2^31 - 1)",
    "local t = {('x'):rep(1000)} for i = 1, 40 do t = {t, t} end return cjson.encode(t)",
    "local t = {('x'):rep(1000)} for i = 1, 15 do t = {t, t, t} end return cmsgpack.pack(t)",
    "return cjson.decode('[' .. ('{},'):rep(100000) .. '1]')",
    "cjson.encode_sparse_array(false, 0) return cjson.encode({[2^31 - 1] = 1})",
    "local json = cjson.new() json.encode_sparse_array(false, 0) json.encode({[2^30] = 1})",
]

# Each gets an ordinary error. With stock Lua, many would crash the gateway or reach the host.
REFUSED = {
    **{f"return {name}": f"nonexistent global variable '{name}'" for name in (
        "io", "debug", "package", "require", "module", "dofile", "loadfile", "print", "getfenv",
        "setfenv", "newproxy")},
    "os.exit()": "attempt to call field 'exit'",
    "assert(loadstring(string.dump(function() end)))": "unexpected symbol near 'char(27)'",
    "local code = string.dump(function() end) "
    "assert(load(function() local piece = code code = nil return piece end))": "unexpected symbol",
    "\x1bLuaQ": "Error compiling script",
    **{f"for _ in ('a'):rep(2e5):{call} do end": "pattern has more than 5000" for call in (
        "find(('a?'):rep(2e5))", "match(('a?'):rep(2e5))", "gsub(('a?'):rep(2e5), '')",
        "gmatch(('a?'):rep(2e5))", "gfind(('a?'):rep(2e5))")},
    "return unpack({}, 0, 2^31 - 1)": "too many results",
    "local function f() return ('a'):gsub('a', f) end f()": "C stack overflow",
    "local function f() coroutine.wrap(f)() end f()": "C stack overflow",
    "cjson.decode_max_depth(2^30) cjson.decode(('['):rep(1e5))": "too many nested",
    "cjson.encode_max_depth(2^30) local t = {} t[1] = t cjson.encode(t)": "excessive nesting",
    "cmsgpack.unpack(('\\145'):rep(1e5))": "stack overflow",
    "cmsgpack.unpack('\\221\\255\\255\\255\\255')": "Missing bytes",
    "struct.unpack('bc0', '\\255a')": "data string too short",
    "return " + "(" * 10000: "too many syntax levels",
    "#!lua" + " flags=" * 200 + "\n": "shebang is longer than 1024",
    "redis.call('getlease', 'k')": "not allowed from script",
    "redis.call('blpop', 'k', 0)": "block",
}


def sha(script):
    return hashlib.sha1(script.encode()).hexdigest()


class Limits(GatewayTest):
    def limited(self, options):
        self.pid = self.start_spare(options)
        return self.connect(SPARE_PORT)

    def assertStopped(self, client, scripts, cause):
        for script in scripts:
            with self.subTest(script):
                self.assertError(client("EVAL", WRITE + script, 0), cause)
                self.assertEqual(client("DBSIZE"), 0)

    def assertGoesOn(self, client):
        """An emulated guest can stall for longer than a short time limit."""
        self.assertIn(1, [client("EVAL", "return 1", 0) for _ in range(3)])

    def test_time(self):
        client = self.limited("--script-timeout-ms 200")
        self.assertStopped(client, ENDLESS, TIMEOUT)
        self.assertError(client("SCRIPT", "LOAD", "return a" + " or a" * 300000), TIMEOUT)
        self.assertGoesOn(client)

    def test_time_in_a_walk_through_the_keys(self):
        self.client("MSET", *[word for i in range(3000) for word in (f"{i:a>4000}", 1)])
        client = self.limited("--script-timeout-ms 100")
        self.assertError(client("EVAL", "redis.call('keys', '*' .. ('a'):rep(1000) .. 'b')", 0),
                         TIMEOUT)

    def test_the_scripts_of_one_exec_share_the_time_and_leave_nothing(self):
        client = self.limited("--script-timeout-ms 300")
        brief = "local start = os.clock() while os.clock() < start + 0.05 do end"
        scripts = [["EVAL", brief, 0]] * 20
        replies = client.pipeline([["MULTI"], ["SET", "k", 1], *scripts, ["EXEC"]])
        self.assertError(replies[-1], "EXECABORT Transaction discarded because of: the script ran")
        self.assertEqual(client("DBSIZE"), 0)

    def test_a_pipeline_of_slow_scripts_lets_others_go_between(self):
        client = self.limited("--script-timeout-ms 200")
        other = self.connect(SPARE_PORT)
        client.send(encode("EVAL", "while true do end", 0) * 1000 + encode("SET", "last", 1))
        self.assertError(client.read(), TIMEOUT)
        self.assertEqual(other("GET", "last"), NIL)
        self.guest.end_process(self.pid, "KILL")

    def test_memory(self):
        client = self.limited("--script-memory 4mb --script-timeout-ms 60000")
        self.assertStopped(client, GREEDY, NO_MEMORY)
        self.assertError(client("EVAL", "return 1", 0, bytes(5 << 20)), NO_MEMORY)
        self.assertStopped(client, ["local t = {('x'):rep(1000)} for i = 1, 40 do t = {t, t} end "
                                    "return t"], "the script's reply is too large")
        wasteful = "local s = ('x'):rep(5e5) for i = 1, 100 do local garbage = s .. i end return 1"
        self.assertEqual(client("EVAL", wasteful, 0), 1)

    def test_memory_goes_back_to_the_host(self):
        client = self.limited("--script-memory 32mb --script-timeout-ms 60000")
        self.assertGoesOn(client)
        before_kb = self.guest.resident_kb(self.pid)
        for script in (GREEDY[0], GREEDY[3], GREEDY[5].replace("100000", "500000"),
                       "local t = {} for i = 1, 2e5 do t[i] = {} end t = nil "
                       "local kept = ('x'):rep(900) collectgarbage()"):
            client("EVAL", script, 0)
            self.assertLess(self.guest.resident_kb(self.pid) - before_kb, 4096, script)

    def test_scripts_from_eval_push_out_none_that_was_loaded(self):
        client = self.limited("--script-cache 1mb")
        scripts = [f"return {i} --" + "x" * 8000 for i in range(400)]
        client("EVAL", "return 'promoted'", 0)
        loaded = [client("SCRIPT", "LOAD", text) for text in ("return 'kept'", "return 'promoted'")]
        for i, script in enumerate(scripts):
            self.assertEqual([client("EVAL", script, 0), client("EVALSHA", sha(scripts[0]), 0)],
                             [i, 0])
        self.assertEqual(client("EVALSHA", sha(scripts[1]), 0), NOSCRIPT)
        self.assertEqual(client("SCRIPT", "EXISTS", *loaded, sha(scripts[-1])), [1, 1, 1])
        self.assertLessEqual(sum(client("SCRIPT", "EXISTS", *map(sha, scripts))), (1 << 20) // 8000)

    def test_loaded_scripts_are_bounded_too(self):
        client = self.limited("--script-cache 1mb")
        shas = [client("SCRIPT", "LOAD", f"return {i} --" + "x" * 400000) for i in range(3)]
        self.assertEqual(client("SCRIPT", "EXISTS", *shas), [0, 1, 1])
        self.assertError(client("EVAL", " " * (1 << 20) + " ", 0), "raise --script-cache")
        self.assertEqual(client("EVAL", " " * (1 << 20), 0), NIL)

    def test_the_log_is_bounded_and_holds_no_control_character(self):
        client = self.limited("")
        client("EVAL", "redis.log(redis.LOG_DEBUG, 'quiet') "
               "redis.log(redis.LOG_WARNING, ARGV[1], 5) "
               "for i = 1, 10000 do redis.log(redis.LOG_NOTICE, 'flood') end", 0, "a\n\x1b%s")
        log = self.guest.sh("grep script: /tmp/spare.sock.log").splitlines()
        self.assertEqual(log[0], r"kvcache-gateway: script: a\x0a\x1b%s 5")
        self.assertIn("the rest is left out", log[-1])
        self.assertLess(len(log), 1000)

    def test_scripts_can_be_turned_off(self):
        client = self.limited("--no-scripts")
        for command in [["EVAL", WRITE, 0], ["EVAL_RO", "", 0], ["EVALSHA", sha(""), 0],
                        ["EVALSHA_RO", sha(""), 0], ["SCRIPT", "LOAD", ""]]:
            self.assertError(client(*command), "--no-scripts")
        self.assertEqual(client.pipeline([["SCRIPT", "FLUSH"], ["DBSIZE"]]), [OK, 0])

    def test_keys(self):
        script = "for i = 1, ARGV[1] do pcall(redis.call, 'set', i, i) end"
        client = self.limited("--script-timeout-ms 60000")
        self.assertError(client("EVAL", script, 0, 20001), "takes 20000 keys")
        self.assertEqual(client.pipeline([["DBSIZE"], ["EVAL", script, 0, 20000], ["DBSIZE"]]),
                         [0, NIL, 20000])

    def test_no_script_passes_the_cap(self):
        self.client("MSET", *[word for i in range(40) for word in (f"small:{i}", 1)])
        self.client("CONFIG", "SET", "maxmemory", "4mb")
        script = "redis.call('del', KEYS[1]) redis.call('setrange', KEYS[2], 300000, 'x')"
        replies = [self.client("EVAL", script, 2, f"small:{i}", f"large:{i}") for i in range(40)]
        self.assertError(replies[-1], "OOM command not allowed")
        self.assertLessEqual(int(self.client.info("memory")["used_memory"]), 4 << 20)
        self.assertEqual([len(self.client("KEYS", kind)) for kind in ("large:*", "small:*")],
                         [replies.count(NIL), 40 - replies.count(NIL)])


class Sandbox(GatewayTest):
    def run_script(self, script):
        return self.client("EVAL", script, 0)

    def test_what_is_refused(self):
        for script, cause in REFUSED.items():
            with self.subTest(script[:80]):
                self.assertError(self.run_script(script), cause)
        self.assertEqual(self.client("PING"), PONG)

    def test_the_deepest_patterns_and_a_long_plain_search_work(self):
        self.assertEqual(self.run_script("return #('a'):rep(5000):match(('a?'):rep(5000))"), 5000)
        self.assertEqual(self.run_script("local s = ('-'):rep(9000) return s:find(s, 1, true)"), 1)

    def test_a_table_that_holds_itself_gives_a_finite_reply(self):
        self.client.send(encode("EVAL", "local t = {} t[1] = t return t", 0))
        while (line := self.client.input.readline()) == b"*1\r\n":
            pass
        self.assertEqual(line, b"-ERR reached lua stack limit\r\n")

    def test_no_table_that_a_script_can_reach_takes_a_write(self):
        self.assertEqual(self.run_script("""
            local seen, writable, count = {[KEYS] = true, [ARGV] = true}, {}, 0
            local function visit(t, path)
                if type(t) ~= 'table' or seen[t] then return end
                seen[t], count = true, count + 1
                for _, write in ipairs{
                    function() t.x = 1 end, function() rawset(t, 'x', 1) end,
                    function() table.insert(t, 1) end, function() setmetatable(t, nil) end,
                } do
                    if pcall(write) then writable[#writable + 1] = path end
                end
                visit(getmetatable(t), path .. ' metatable')
                visit(select(2, pairs(t)), path .. ' state')
                for name, value in pairs(t) do visit(value, path .. '.' .. name) end
            end
            visit(_G, '_G')
            visit(getmetatable(''), 'strings')
            return {count, writable}"""), [12, []])

    def test_no_setting_outlives_its_script(self):
        report = """return cjson.encode({
            {cjson.encode_sparse_array()}, cjson.encode_max_depth(), cjson.decode_max_depth(),
            cjson.encode_number_precision(), cjson.encode_keep_buffer(),
            cjson.encode_invalid_numbers(), cjson.decode_invalid_numbers(),
            collectgarbage('setpause', 200), redis.call('get', 'absent') == false, #KEYS})"""
        before = self.run_script(report)
        self.assertEqual(before, b"[[false,2,10],1000,1000,14,true,false,true,200,true,0]")
        for change in ["cjson.encode_sparse_array(true)", "cjson.encode_max_depth(5)",
                       "cjson.decode_max_depth(5)", "cjson.encode_number_precision(1)",
                       "cjson.encode_keep_buffer(false)", "cjson.encode_invalid_numbers(true)",
                       "cjson.decode_invalid_numbers(false)", "collectgarbage('setpause', 1)",
                       "redis.setresp(3)", "KEYS[1] = 1"]:
            self.assertEqual([self.run_script(change), self.run_script(report)], [NIL, before])

    def test_no_seed_outlives_its_script(self):
        def draw():
            self.run_script("math.randomseed(1)")
            return self.run_script("return {math.random(1e9), math.random(1e9)}")
        self.assertNotEqual(draw(), draw())


class Transactions(GatewayTest):
    def interrupt(self, script, *command):
        """Runs another client's command while a script loops, once that has called signal()."""
        def used_bytes():
            return int(self.client.info("memory")["used_memory_payload"])

        self.start_spare("--script-timeout-ms 8000")
        client, before = self.connect(SPARE_PORT), used_bytes()
        # All that others can see of an open transaction is the memory that it takes.
        client.send(encode("EVAL", "local function signal() redis.call('setrange', 'large', 2e6, 1)"
                           " end " + script, 0))
        wait_until(lambda: used_bytes() > before + 1e6, "the script")
        self.assertEqual(self.client(*command), OK)
        return client.read()

    def test_one_that_reads_values_of_two_moments_starts_again(self):
        self.client("MSET", "x", 0, "y", 0)
        self.assertEqual(self.interrupt("""
            local x = redis.call('get', 'x')
            redis.log(redis.LOG_NOTICE, 'saw', x)
            redis.call('incr', 'runs')
            signal()
            while not redis.call('info', 'keyspace'):find('keys=3') do end
            local y = redis.call('get', 'y')
            while x ~= y do end
            return y""", "MSET", "x", 1, "y", 1, "third", 1), b"1")
        self.assertEqual(self.client("GET", "runs"), b"1")
        self.assertEqual(self.guest.sh("grep -o 'saw.*' /tmp/spare.sock.log"), "saw 1\n")

    def test_an_endless_one_that_loses_once_is_not_blamed_on_contention(self):
        endless = """if not redis.call('get', 'k') then
            local start = os.clock() while os.clock() < start + 3.3 do end signal()
        end while true do end"""
        self.assertError(self.interrupt(endless, "SET", "k", 1), TIMEOUT)

    def test_it_sees_its_own_writes_when_it_walks_the_keys(self):
        self.client("MSET", "p:old", 1, "gone", 1)
        self.assertEqual(self.client("EVAL", """
            redis.call('mset', 'p:new', 1, 'new', 1)
            redis.call('del', 'gone')
            local deleted = redis.call('delprefix', 'p:')
            return {deleted, redis.call('keys', '*'), redis.call('scan', 0, 'count', 1e6)[2],
                    redis.call('dbsize')}""", 0), [2, [b"new"], [b"new"], 1])

    def test_it_runs_in_the_selected_database_and_reaches_no_other(self):
        self.client.pipeline([["SET", "k", "zero"], ["SELECT", 1], ["SET", "k", "one"]])
        for call in "'select', 0", "'select', 5", "'flushall'":
            self.assertError(self.client("EVAL", f"{WRITE} pcall(redis.call, {call}) {WRITE}", 0),
                             "other databases")
        self.assertEqual(self.client("EVAL", "return redis.call('mget', 'k', 'written')", 0),
                         [b"one", NIL])
        self.assertEqual(self.guest.sh("kvctl KEYS '*'"), "k\n")

    def test_every_connection_finds_a_script(self):
        self.client.pipeline([["EVAL", "return 7", 0], ["FLUSHALL"]])
        self.assertEqual(self.connect()("EVALSHA", sha("return 7"), 0), 7)
