// SPDX-License-Identifier: GPL-2.0-only
// Memory and descriptors. This needs node --expose-gc.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Cache } from "kvcache";
import { eventually, holdLease, mustNotRun, openDescriptors, test } from "./lib.mjs";

const MB = 1 << 20;

/** Finalizers and closing polls run on a later turn of the event loop. */
async function collect() {
  globalThis.gc();
  await nextTurn();
  globalThis.gc();
}

const mappings = () => fs.readFileSync("/proc/self/maps", "utf8").split("/dev/kvcache").length - 1;

async function fillAndWait(cache, key) {
  await Promise.all([async () => "v", mustNotRun].map((f) => cache.getOrCompute(key, f)));
  cache.delete(key);
}

/** Opens a handle that has all that one can have: copies, a wait queue and a finished wait. */
async function usedHandle() {
  const cache = new Cache(undefined, { copiesBytes: MB });

  await fillAndWait(cache, "key");
  return cache;
}

test("close frees the descriptors and the mapping at once", async () => {
  const before = openDescriptors();
  const cache = await usedHandle();

  assert.deepEqual([openDescriptors(), mappings()], [before + 2, 1]);
  cache.close();
  assert.throws(() => new Cache("/dev/null"));
  assert.deepEqual([openDescriptors(), mappings()], [before, 0]);
});

test("garbage collection frees them too", async () => {
  const before = openDescriptors();

  for (let i = 0; i < 50; i++) await usedHandle();
  await eventually(() => collect().then(() => openDescriptors() === before && !mappings()));
});

test("a handle that only a wait refers to is not collected", async (cache, t) => {
  const holder = holdLease(t, "key");
  const waiter = new Cache().getOrCompute("key", mustNotRun);

  await collect();
  holder.fill("value");
  assert.equal(await waiter, "value");
});

test("one huge value leaves no huge buffer", async (cache) => {
  await collect();
  const before = process.memoryUsage.rss();

  cache.set("key", Buffer.alloc(48 * MB, "v"));
  assert.equal(cache.getBuffer("key").length, 48 * MB);
  await eventually(() => collect().then(() => process.memoryUsage.rss() < before + 24 * MB));
});

test("calls leak no memory, whether or not they fail", async (cache) => {
  // Any allocation that each round leaked would add up to 32 MB.
  const ROUNDS = 500;
  const long = "v".repeat(64 << 10);
  const lone = `${long}\ud800`;
  const round = () => {
    cache.set("key", long);
    cache.getManyBuffer(["key"]);
    cache.setMany([["key", long]]);
    assert.throws(() => cache.get(long));
    assert.throws(() => cache.set(long, lone));
    assert.throws(() => cache.deleteMany([long, lone]));
  };
  const rssAfter = async (rounds) => {
    for (let i = 1; i <= rounds; i++) {
      round();
      if (i % 50 === 0) await collect();
    }
    return process.memoryUsage.rss();
  };
  const before = await rssAfter(50);
  const growth = await rssAfter(ROUNDS) - before;

  assert.ok(growth < 16 * MB, `it grew by ${growth} bytes`);
});

test("finished waits leave nothing on the heap", async (cache) => {
  const heapAfter = async (waits) => {
    for (let i = 0; i < waits; i++) await fillAndWait(cache, `${i}`.padEnd(4000));
    await collect();
    const { heapUsed, arrayBuffers } = process.memoryUsage();

    return heapUsed + arrayBuffers;
  };
  const before = await heapAfter(100);
  // Keeping each key would take 4 MB.
  const growth = await heapAfter(1000) - before;

  assert.ok(growth < 2 * MB, `it grew by ${growth} bytes`);
});
