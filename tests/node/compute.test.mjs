// SPDX-License-Identifier: GPL-2.0-only
// getOrCompute() among the tasks of one thread.
import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { getEventListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Cache } from "kvcache";
import addon from "./node_modules/kvcache/lib/addon.js";
import { HOUR_MS, deferred, holdLease, mustNotRun, refuseWrites, test } from "./lib.mjs";

const QUEUE_WAITS_MAX = 16384;
const LEASES_MAX = 4096;
/** With this, a lease that is not given up makes its test time out. */
const LONG_LEASE = { leaseMs: HOUR_MS };

const times = (length, make) => Array.from({ length }, (_, i) => make(i));

test("a miss computes and stores, and a hit does not", async (cache) => {
  assert.equal(await cache.getOrCompute("key", () => Buffer.from("é"), { ttlMs: HOUR_MS }), "é");
  assert.ok(cache.ttl("key") <= HOUR_MS);
  assert.equal(await cache.getOrCompute("key", mustNotRun), "é");
  assert.deepEqual(await cache.getOrComputeBuffer("key", mustNotRun), Buffer.from("é"));
  assert.deepEqual(await cache.getOrComputeBuffer("empty", async () => ""), Buffer.alloc(0));
  assert.equal(cache.get("empty"), "");
});

test("more tasks than a queue holds share one fill, and the loop turns", async (cache, t) => {
  const holder = holdLease(t, "key", LONG_LEASE);
  const waiters = times(QUEUE_WAITS_MAX + 100, () => cache.getOrCompute("key", mustNotRun));

  await nextTurn();
  holder.fill("value");
  assert.deepEqual(new Set(await Promise.all(waiters)), new Set(["value"]));
});

test("waits for many keys each get their own value", async (cache) => {
  const gate = deferred();
  const ask = (compute) => times(200, (i) => cache.getOrCompute(`key${i}`, () => compute(i)));
  const fills = ask((i) => gate.promise.then(() => `${i}`));
  const waiters = ask(mustNotRun);

  gate.resolve();
  assert.deepEqual(await Promise.all(waiters), times(200, String));
  await Promise.all(fills);
});

test("a task still gets the value when others have used up the cache's waits", async (cache, t) => {
  const holder = holdLease(t, "key", LONG_LEASE);
  const hogs = times(4, () => addon.open("/dev/kvcache", false));
  const mark = new BigUint64Array(1);
  const claim = (hog, key, id) => addon.claim(hog, key, false, id, 0, mark);

  holdLease(t, "hogged", LONG_LEASE);
  t.after(() => hogs.forEach((hog) => addon.close(hog)));
  for (const hog of hogs) times(QUEUE_WAITS_MAX, (id) => claim(hog, "hogged", id));
  const waiter = cache.getOrCompute("key", mustNotRun);

  assert.match(addon.describe(claim(hogs[0], "key", -1), false), /limit/);
  holder.fill("value");
  assert.equal(await waiter, "value");
});

test("with no lease to spare, it computes and does not store", async (cache) => {
  times(LEASES_MAX, (i) => cache.getOrCompute(`key${i}`, () => deferred().promise));
  assert.equal(await cache.getOrCompute("extra", () => "value"), "value");
  assert.equal(cache.has("extra"), false);
});

test("a failure reaches its own caller, and one waiter takes over", async (cache) => {
  const failures = [
    () => { throw new Error("thrown"); },
    () => Promise.reject(new Error("rejected")),
    () => undefined,
    () => "\ud800",
  ];
  const gate = deferred();
  const computes = [() => gate.promise, ...failures, () => "value", mustNotRun];
  const results = Promise.allSettled(computes.map((f) => cache.getOrCompute("key", f, LONG_LEASE)));

  gate.reject(new Error("first"));
  const ends = (await results).map(({ value, reason }) => value ?? reason.code ?? reason.message);

  assert.deepEqual(ends, ["first", "thrown", "rejected", "ERR_INVALID_ARG_TYPE",
    "ERR_INVALID_ARG_VALUE", "value", "value"]);
});

test("a lease that runs out is taken over, and its late fill dropped", async (cache, t) => {
  const holder = holdLease(t, "key", { leaseMs: 50 });

  assert.equal(await cache.getOrCompute("key", () => "second"), "second");
  holder.fill("late");
  assert.equal(await holder.result, "late");
  assert.equal(cache.get("key"), "second");
});

test("a fill does not undo a deletion, or serve a task that came after it", async (cache) => {
  const gate = deferred();
  const first = cache.getOrCompute("key", () => gate.promise);

  cache.delete("key");
  const second = cache.getOrCompute("key", () => gate.promise.then(() => "fresh"));

  gate.resolve("stale");
  assert.deepEqual(await Promise.all([first, second]), ["stale", "fresh"]);
  assert.equal(cache.get("key"), "fresh");
});

test("close gives up leases, and fails waits", async (cache, t) => {
  const holder = holdLease(t, "key", LONG_LEASE);
  const sameHandle = holder.cache.getOrCompute("key", mustNotRun);
  const otherHandle = cache.getOrCompute("key", () => "taken over");

  holder.cache.close();
  await assert.rejects(sameHandle, { code: "ERR_KVCACHE_CLOSED" });
  assert.equal(await otherHandle, "taken over");
  holder.fill("late");
  assert.equal(await holder.result, "late");
});

test("a signal ends one wait, and no other", async (cache, t) => {
  const holder = holdLease(t, "key", LONG_LEASE);
  const [leaves, stays] = times(2, () => new AbortController());
  const leaving = cache.getOrCompute("key", mustNotRun, { signal: leaves.signal });
  const staying = cache.getOrCompute("key", mustNotRun, { signal: stays.signal });

  leaves.abort(new Error("too slow"));
  await assert.rejects(leaving, /too slow/);
  await assert.rejects(cache.getOrCompute("new", mustNotRun, { signal: leaves.signal }), /slow/);
  holder.fill("value");
  assert.equal(await staying, "value");
  assert.equal(getEventListeners(stays.signal, "abort").length, 0);
});

test("the caller may reuse its key's array", async (cache, t) => {
  const holder = holdLease(t, "key", LONG_LEASE);
  const key = Buffer.from("key");
  const waiter = cache.getOrCompute(key, () => "value");

  key.fill("x");
  holder.fail(new Error("failed"));
  await Promise.allSettled([holder.result, waiter]);
  assert.deepEqual(cache.getMany(["key", "xxx"]), ["value", undefined]);
});

test("a task that takes over computes in its own async context", async (cache, t) => {
  const storage = new AsyncLocalStorage();
  const holder = holdLease(t, "key", LONG_LEASE);
  const waiter = storage.run("mine", () => cache.getOrCompute("key", () => storage.getStore()));

  holder.cache.close();
  assert.equal(await waiter, "mine");
  storage.disable();
});

test("a read-only handle computes without storing", async (cache) => {
  const reader = new Cache(undefined, { readOnly: true });

  assert.equal(await reader.getOrCompute("key", () => "mine"), "mine");
  assert.equal(cache.add("key", "shared"), true);
  assert.equal(await reader.getOrCompute("key", mustNotRun), "shared");
});

test("when a value does not fit, the tasks that wait all compute at once", async (cache, t) => {
  const value = "v".repeat(100_000);
  const allStarted = deferred();
  let started = 0;

  refuseWrites(t);
  const first = cache.getOrCompute("key", async () => value, LONG_LEASE);
  const others = times(3, () => cache.getOrCompute("key", () => {
    if (++started === 3) allStarted.resolve(value);
    return allStarted.promise;
  }, LONG_LEASE));

  assert.deepEqual(new Set(await Promise.all([first, ...others])), new Set([value]));
  assert.equal(cache.has("key"), false);
});
