// SPDX-License-Identifier: GPL-2.0-only
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import express from "express";
import { rateLimit } from "express-rate-limit";
import { KVCacheStore } from "kvcache/express-rate-limit";
import { HOUR_MS, eventually, listen, refuseWrites, request, test } from "./lib.mjs";

function storeWith(windowMs, options) {
  const store = new KVCacheStore(options);

  store.init({ windowMs });
  return store;
}

function site(options) {
  return express()
    .use(rateLimit({ store: new KVCacheStore(), windowMs: HOUR_MS, limit: 2, ...options }))
    .get("/", (req, res) => res.send("hello"));
}

async function statuses(port, paths) {
  const all = [];

  for (const path of paths) all.push((await request(port, path)).status);
  return all;
}

test("two sites share one limit, and say when it ends", async (cache, t) => {
  const ports = [await listen(t, site()), await listen(t, site())];

  for (const port of ports) assert.equal((await request(port, "/")).status, 200);
  const { status, headers } = await request(ports[0], "/");

  assert.equal(status, 429);
  assert.ok(headers["retry-after"] > 1800 && headers["retry-after"] <= 3600);
});

test("skipped requests are given back", async (cache, t) => {
  const port = await listen(t, site({ skipFailedRequests: true }));

  assert.deepEqual(await statuses(port, ["/no", "/no", "/no", "/", "/", "/"]),
    [404, 404, 404, 200, 200, 429]);
});

test("a count ends with its window", async () => {
  const store = storeWith(50);

  await store.increment("ada");
  await eventually(async () => !await store.get("ada"));
  assert.equal((await store.increment("ada")).totalHits, 1);
});

test("decrement keeps the window, and never goes below zero", async (cache) => {
  const store = storeWith(HOUR_MS);

  await store.decrement("ada");
  assert.equal(await store.get("ada"), undefined);
  await store.increment("ada");
  cache.expire("rl:ada", HOUR_MS / 2);
  await store.decrement("ada");
  await store.decrement("ada");
  assert.equal((await store.get("ada")).totalHits, 0);
  assert.ok(cache.ttl("rl:ada") <= HOUR_MS / 2);
});

test("resetKey and resetAll keep to the prefix", async (cache) => {
  const [api, login] = ["api:", "login:"].map((prefix) => storeWith(HOUR_MS, { prefix }));

  await Promise.all([api.increment("ada"), api.increment("bob"), login.increment("ada")]);
  await api.resetKey("ada");
  assert.deepEqual([...cache.scan()].sort(), ["api:bob", "login:ada"]);
  await api.resetAll();
  assert.deepEqual([...cache.scan()], ["login:ada"]);
});

test("a store with no window, or no cache, fails rather than lets requests by", async () => {
  const closed = storeWith(HOUR_MS);

  closed.shutdown();
  await assert.rejects(closed.increment("ada"), { code: "ERR_KVCACHE_CLOSED" });
  await assert.rejects(new KVCacheStore().increment("ada"), RangeError);
});

test("with a full cache the site answers, still limits, and warns once", async (cache, t) => {
  const port = await listen(t, site({ limit: 3, passOnStoreError: true }));
  const warnings = [];

  process.on("warning", ({ code }) => warnings.push(code));
  assert.deepEqual(await statuses(port, ["/"]), [200]);
  const makeRoom = refuseWrites(t);

  assert.deepEqual(await statuses(port, ["/", "/", "/"]), [200, 200, 429]);
  makeRoom();
  assert.deepEqual(await statuses(port, ["/"]), [429]);
  assert.deepEqual(warnings, ["KVCACHE_LOCAL_RATE_LIMIT"]);
});

test("hits counted in the process can be read, given back and reset", async (cache, t) => {
  const store = storeWith(HOUR_MS);

  await store.increment("bob");
  refuseWrites(t);
  await store.decrement("bob");
  await store.increment("ada");
  await store.increment("ada");
  await store.decrement("ada");
  assert.equal(cache.has("rl:ada"), false);
  assert.equal((await store.get("ada")).totalHits, 1);
  await store.resetKey("ada");
  assert.equal(await store.get("ada"), undefined);
});

test("with a full cache, a window that is too long for a timer still limits", async (cache, t) => {
  const store = storeWith(30 * 24 * HOUR_MS);

  refuseWrites(t);
  for (let hits = 1; hits <= 5; hits++) {
    assert.equal((await store.increment("ada")).totalHits, hits);
    for (let i = 0; i < 3; i++) await sleep(2);
  }
});
