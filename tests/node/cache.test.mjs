// SPDX-License-Identifier: GPL-2.0-only
// The synchronous calls.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import { Cache } from "kvcache";
import { HOUR_MS, eventually, kvctl, refuseWrites, test } from "./lib.mjs";

const BINARY = Buffer.from([0xff, 0, 0xfe]);

test("require and import give one class", () => {
  assert.equal(createRequire(import.meta.url)("kvcache").Cache, Cache);
});

test("a value comes back, and other programs share it", (cache) => {
  assert.equal(cache.get("clé"), undefined);
  assert.equal(cache.getBuffer("clé"), undefined);
  assert.equal(cache.has("clé"), false);
  cache.set("clé", "žluť 🐎");
  assert.equal(cache.has("clé"), true);
  assert.equal(kvctl("GET", "clé"), "žluť 🐎");
  kvctl("SET", "clé", "from kvctl");
  assert.equal(cache.get(Buffer.from("clé")), "from kvctl");
});

test("keys and values may be empty, binary, or part of a larger array", (cache) => {
  cache.set("", new Uint8Array(0));
  assert.equal(cache.get(new Uint8Array(0)), "");
  cache.set(BINARY, new Uint8Array([1, 2, 3, 4]).subarray(1, 3));
  assert.deepEqual(cache.getBuffer(BINARY), Buffer.from([2, 3]));
});

test("a Buffer that was returned does not change afterwards", (cache) => {
  cache.setMany([["a", "first"], ["b", "other"]]);
  const first = cache.getBuffer("a");

  cache.getBuffer("b");
  assert.equal(first.toString(), "first");
});

test("strings stay whole, whatever character lies at the edge of a buffer", (cache) => {
  const strings = [1024, 4088].flatMap((edge) => Array.from({ length: 12 }, (_, i) => edge - 8 + i))
    .flatMap((length) => ["", "\0", "é", "€", "😀", "😁", "\ufffd"]
      .map((last) => "k".repeat(length) + last));

  for (const string of strings) cache.set(string, string);
  assert.equal(cache.stats().keys, strings.length);
  for (const string of strings) assert.equal(cache.get(Buffer.from(string)), string);
});

test("a value of any length comes back", (cache) => {
  for (const length of [4094, 4095, 4096, 4097, 300_000, 5]) {
    const value = "v".repeat(length);

    cache.set("key", value);
    assert.equal(cache.get("key"), value);
    assert.equal(cache.getVersioned("key").value, value);
  }
});

test("add, delete and deleteIfEqual tell what they did", (cache) => {
  assert.deepEqual([cache.add("key", "a"), cache.add("key", "b")], [true, false]);
  assert.equal(cache.deleteIfEqual("key", "b"), false);
  assert.equal(cache.deleteIfEqual("key", "a"), true);
  cache.set("key", "c");
  assert.deepEqual([cache.delete("key"), cache.delete("key")], [true, false]);
});

test("each kind of write takes a TTL", (cache) => {
  cache.set("set", "v", HOUR_MS);
  cache.add("add", "v", HOUR_MS);
  cache.increment("increment", 1, HOUR_MS);
  cache.compareAndSet("compareAndSet", "v", 0n, HOUR_MS);
  cache.setMany([["setMany", "v"]], HOUR_MS);
  for (const key of ["set", "add", "increment", "compareAndSet", "setMany"]) {
    assert.ok(cache.ttl(key) > HOUR_MS / 2 && cache.ttl(key) <= HOUR_MS, key);
  }
});

test("a TTL can be changed and removed", (cache) => {
  assert.equal(cache.ttl("key"), undefined);
  assert.deepEqual([cache.expire("key", 1), cache.expire("key", Infinity)], [false, false]);
  cache.set("key", "v");
  assert.equal(cache.ttl("key"), Infinity);
  assert.equal(cache.expire("key", Number.MAX_SAFE_INTEGER), true);
  assert.ok(cache.ttl("key") > 2 ** 52 && cache.ttl("key") < Infinity);
  assert.equal(cache.expire("key", Infinity), true);
  assert.equal(cache.ttl("key"), Infinity);
});

test("a tiny TTL expires", async (cache) => {
  cache.set("key", "v", Number.MIN_VALUE);
  await eventually(() => !cache.has("key"));
});

test("counters count, and only a new one gets the TTL", (cache) => {
  assert.equal(cache.increment("n"), 1);
  assert.equal(cache.increment("n", -3, HOUR_MS), -2);
  assert.equal(cache.ttl("n"), Infinity);
  assert.equal(cache.get("n"), "-2");
  cache.set("n", "text");
  assert.throws(() => cache.increment("n"), { code: "EDOM" });
});

test("counters lose nothing past 2^53", (cache) => {
  assert.equal(cache.increment("n", Number.MAX_SAFE_INTEGER), Number.MAX_SAFE_INTEGER);
  assert.throws(() => cache.increment("n", 2), { name: "RangeError", message: /9007199254740993/ });
  assert.equal(cache.increment("n", 0n), 2n ** 53n + 1n);
  assert.equal(cache.increment("low", -(2n ** 63n)), -(2n ** 63n));
  assert.throws(() => cache.increment("low", -1n), { name: "RangeError", code: "EOVERFLOW" });
});

test("compareAndSet stores only at the version that was read", (cache) => {
  assert.equal(cache.getVersioned("key"), undefined);
  assert.equal(cache.compareAndSet("key", "a", 0n), true);
  assert.equal(cache.compareAndSet("key", "b", 0n), false);
  const { value, version } = cache.getVersioned("key");

  assert.equal(value, "a");
  assert.equal(cache.compareAndSet("key", BINARY, version), true);
  assert.equal(cache.compareAndSet("key", "c", version), false);
  assert.deepEqual(cache.getVersionedBuffer("key").value, BINARY);
});

test("many keys go in one call, more than a batch holds", (cache) => {
  const entries = new Map(Array.from({ length: 5000 }, (_, i) => [`k${i}`, "v".repeat(i % 50)]));

  cache.setMany(entries);
  assert.deepEqual(cache.getMany(["missing", ...entries.keys()]), [undefined, ...entries.values()]);
  assert.deepEqual(cache.getManyBuffer(["k1", BINARY]), [Buffer.from("v"), undefined]);
  assert.deepEqual(new Set(cache.scan()), new Set(entries.keys()));
  assert.equal(cache.deleteMany(["missing", ...entries.keys()]), 5000);
  cache.setMany([]);
  assert.deepEqual([cache.getMany([]), cache.deleteMany([])], [[], 0]);
});

test("scan matches a pattern, and gives a key that is not UTF-8 as a Buffer", (cache) => {
  cache.setMany([["a:1", ""], ["b:1", ""], [BINARY, ""]]);
  assert.deepEqual([...cache.scan("a:*")], ["a:1"]);
  assert.deepEqual([...cache.scan("[^ab]*")], [BINARY]);
  assert.deepEqual([...cache.scan("")], []);
});

test("deletePrefix spares other keys, and flush none", (cache) => {
  cache.setMany([["a*1", ""], ["a*2", ""], ["ab", ""]]);
  assert.equal(cache.deletePrefix("a*"), 2);
  assert.deepEqual([...cache.scan()], ["ab"]);
  cache.flush();
  assert.equal(cache.has("ab"), false);
});

test("the statistics are those of sysfs, and of the types", (cache) => {
  const names = fs.readdirSync("/sys/class/misc/kvcache/stats").sort();
  const types = fs.readFileSync(new URL("node_modules/kvcache/types/index.d.ts", import.meta.url));
  const before = cache.stats();

  assert.deepEqual(Object.keys(before).sort(), names);
  assert.deepEqual(`${types}`.match(/(?<=\| ")\w+/g).sort(), names);
  cache.get("missing");
  assert.equal(cache.stats().keyspace_misses, before.keyspace_misses + 1);
});

test("a named cache has its own keys, and the environment can choose it", (cache, t) => {
  const named = new Cache(kvctl("create", "named"));

  named.set("key", "named");
  named.close();
  assert.equal(cache.get("key"), undefined);
  process.env.KVCACHE_DEVICE = "/dev/kvcache-named";
  t.after(() => delete process.env.KVCACHE_DEVICE);
  assert.equal(new Cache().get("key"), "named");
});

test("local copies spare the kernel, and are never stale", (cache) => {
  const reader = new Cache(undefined, { readOnly: true, copiesBytes: 1 << 20 });

  cache.set("key", "old");
  const before = cache.stats().keyspace_hits;
  // The kernel hears of local hits late, so its count falls behind only if there are some.
  let reads = 0;
  do {
    assert.equal(reader.get("key"), "old");
  } while (cache.stats().keyspace_hits - before === ++reads && reads < 1000);
  assert.ok(reads < 1000);
  cache.set("key", "new");
  assert.equal(reader.get("key"), "new");
  reader.close();
});

test("a cache with no room for copies opens without them, and warns", async () => {
  const warned = once(process, "warning");
  const tiny = new Cache(kvctl("create", "tiny", "maxmemory=1"), { copiesBytes: 1 << 20 });

  assert.equal(tiny.get("key"), undefined);
  assert.equal((await warned)[0].code, "KVCACHE_NO_COPIES");
});

test("a read-only handle cannot write", (cache) => {
  const reader = new Cache(undefined, { readOnly: true });

  cache.set("key", "v");
  assert.throws(() => reader.set("key", "w"), { code: "EBADF" });
  assert.throws(() => reader.flush(), { code: "EBADF" });
  assert.equal(reader.get("key"), "v");
});

test("a full cache says what to do, and keeps the old value", (cache, t) => {
  const full = { code: "ENOSPC", message: /full.*raise maxmemory/ };

  cache.set("key", "old");
  refuseWrites(t);
  assert.throws(() => cache.set("key", "new".repeat(9999)), full);
  assert.throws(() => cache.setMany([["other", "new".repeat(9999)]]), full);
  assert.equal(cache.get("key"), "old");
});
