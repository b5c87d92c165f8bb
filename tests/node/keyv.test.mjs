// SPDX-License-Identifier: GPL-2.0-only
// What the Keyv store promises beyond Keyv's published tests.
import assert from "node:assert/strict";
import Keyv6 from "keyv";
import Keyv5 from "keyv5";
import { KVCacheStore } from "kvcache/keyv";
import { HOUR_MS, kvctl, refuseWrites, test } from "./lib.mjs";

const LARGE = "v".repeat(100_000);

for (const [version, Keyv] of [[5, Keyv5], [6, Keyv6]]) {
  const open = (namespace, prefix) => new Keyv({ store: new KVCacheStore({ prefix }), namespace });

  test(`Keyv ${version}: the cache gets the TTL`, async (cache) => {
    const keyv = open();

    await keyv.set("set", 1, HOUR_MS);
    await keyv.setMany([{ key: "setMany", value: 1, ttl: HOUR_MS }]);
    await keyv.set("never", 1, 1e300);
    const ttlOf = (name) => cache.ttl(cache.scan(`*:${name}`).next().value);

    for (const name of ["set", "setMany"]) {
      assert.ok(ttlOf(name) > HOUR_MS / 2 && ttlOf(name) <= HOUR_MS, name);
    }
    assert.equal(ttlOf("never"), Infinity);
  });

  test(`Keyv ${version}: clear spares other namespaces, prefixes and programs`, async (cache) => {
    const all = [undefined, "a", "a:b", "a*"].map((namespace) => open(namespace));

    all.push(open("a", "[other]"));
    cache.set("a:key", "another program's");
    for (const cleared of all) {
      for (const keyv of all) await keyv.set("key", "v");
      await cleared.clear();
      for (const keyv of all) {
        const entries = [];

        for await (const [, value] of keyv.iterator()) entries.push(value);
        assert.deepEqual(entries, keyv === cleared ? [] : ["v"]);
      }
    }
    assert.equal(cache.has("a:key"), true);
  });

  test(`Keyv ${version}: a full cache gives false, and drops the old value`, async (cache, t) => {
    const keyv = open();
    const codes = [];

    await keyv.setMany([{ key: "a", value: "old" }, { key: "b", value: "old" }]);
    refuseWrites(t);
    assert.equal(await keyv.set("a", LARGE), false);
    keyv.on("error", (error) => codes.push(error.code));
    assert.deepEqual(await keyv.setMany([{ key: "b", value: LARGE }]), [false]);
    assert.deepEqual(codes, ["ENOSPC"]);
    assert.deepEqual(await keyv.get(["a", "b"]), [undefined, undefined]);
  });

  test(`Keyv ${version}: hasMany and deleteMany answer in its own form`, async () => {
    const keyv = open();

    await keyv.set("a", 1);
    assert.deepEqual(await keyv.hasMany(["a", "b"]), [true, false]);
    assert.deepEqual(await keyv.deleteMany(["a", "b"]), version === 6 ? [true, false] : false);
  });
}

test("a value is replaced where the old and the new do not fit together", async () => {
  const store = new KVCacheStore({ cache: kvctl("create", "small", "maxmemory=8mb") });

  assert.equal(await store.set("key", "a".repeat(5 << 20)), true);
  assert.equal(await store.set("key", "b".repeat(5 << 20)), true);
  assert.equal((await store.get("key"))[0], "b");
});

test("a value that is past its time, or no string, leaves no old one", async () => {
  const store = new KVCacheStore();

  await store.setMany([{ key: "a", value: "old" }, { key: "b", value: "old" }]);
  await store.set("a", "new", -1);
  await assert.rejects(store.set("b", { value: 1 }), /serialized value must be a string/);
  assert.deepEqual(await store.hasMany(["a", "b"]), [false, false]);
});

test("disconnect closes only a cache that the store opened", async (cache) => {
  const [own, given] = [new KVCacheStore(), new KVCacheStore({ cache })];

  await Promise.all([own.disconnect(), given.disconnect()]);
  await assert.rejects(own.get("key"), { code: "ERR_KVCACHE_CLOSED" });
  assert.equal(await given.get("key"), undefined);
});

test("bad options are refused", () => {
  assert.throws(() => new KVCacheStore({ prefix: "" }), /prefix is empty/);
  assert.throws(() => new KVCacheStore({ cache: {} }), /cache must be a Cache or the path/);
  assert.throws(() => new KVCacheStore({ path: "/dev/kvcache-shop" }), /use cache, prefix/);
});
