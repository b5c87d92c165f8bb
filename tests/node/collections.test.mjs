// SPDX-License-Identifier: GPL-2.0-only
// Keys that hold a collection, through Cache and through each store.
import assert from "node:assert/strict";
import { promisify } from "node:util";
import { KVCacheStore as LimitStore } from "kvcache/express-rate-limit";
import { KVCacheStore as SessionStore } from "kvcache/express-session";
import { KVCacheStore as KeyvStore } from "kvcache/keyv";
import { HOUR_MS, holdLease, kvctl, mustNotRun, test } from "./lib.mjs";

const WRONG_TYPE = { name: "Error", code: "EPROTOTYPE", message: /another type/ };

const makeHash = (key) => kvctl("HSET", key, "field", "1");
const assertWhole = (key) => assert.equal(kvctl("HGET", key, "field"), "1");

test("its bytes cannot be used", async (cache) => {
  makeHash("h");
  for (const method of ["get", "getBuffer", "getVersioned", "increment"]) {
    assert.throws(() => cache[method]("h"), WRONG_TYPE);
  }
  assert.throws(() => cache.getMany(["missing", "h"]), WRONG_TYPE);
  assert.throws(() => cache.deleteIfEqual("h", ""), WRONG_TYPE);
  await assert.rejects(cache.getOrCompute("h", mustNotRun), WRONG_TYPE);
  assert.equal(cache.add("h", "v"), false);
  assertWhole("h");
});

test("it is a key like any other", (cache) => {
  makeHash("h");
  assert.ok(cache.has("h") && cache.expire("h", HOUR_MS));
  assert.deepEqual([...cache.scan()], ["h"]);
  cache.set("h", "v");
  assert.equal(cache.get("h"), "v");
});

test("one that is made during a computation stays, and ends the waits", async (cache, t) => {
  const holder = holdLease(t, "h", { leaseMs: HOUR_MS });
  const waiters = [1, 2].map(() => assert.rejects(cache.getOrCompute("h", mustNotRun), WRONG_TYPE));

  makeHash("h");
  await Promise.all(waiters);
  holder.fill("computed");
  assert.equal(await holder.result, "computed");
  assertWhole("h");
});

test("Keyv's store iterates past one, and clears it", async (cache) => {
  const store = new KeyvStore();
  const entries = [];

  makeHash("keyv::h");
  makeHash("other");
  await store.set("string", "v");
  await assert.rejects(store.get("h"), WRONG_TYPE);
  for await (const entry of store.iterator()) entries.push(entry);
  assert.deepEqual(entries, [["string", "v"]]);
  assertWhole("keyv::h");
  await store.clear();
  assert.deepEqual([...cache.scan()], ["other"]);
});

test("the session store lists the sessions beside one, and clears it", async (cache) => {
  const store = new SessionStore();
  const call = (method, ...args) => promisify(store[method]).call(store, ...args);

  makeHash("sess:h");
  await call("set", "id", { user: "ada" });
  await assert.rejects(call("get", "h"), WRONG_TYPE);
  assert.deepEqual(await call("all"), { id: { user: "ada" } });
  assertWhole("sess:h");
  await call("clear");
  assert.deepEqual([...cache.scan()], []);
});

test("the rate limit's store fails on one until it is reset", async () => {
  const store = new LimitStore();

  store.init({ windowMs: HOUR_MS });
  makeHash("rl:h");
  for (const method of ["get", "increment", "decrement"]) {
    await assert.rejects(store[method]("h"), WRONG_TYPE);
  }
  assertWhole("rl:h");
  await store.resetAll();
  assert.equal((await store.increment("h")).totalHits, 1);
});
