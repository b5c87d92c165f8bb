// SPDX-License-Identifier: GPL-2.0-only
// Bad arguments and wrong uses: each gives an error that names the cause, and none crashes.
import assert from "node:assert/strict";
import { Cache } from "kvcache";
import { test } from "./lib.mjs";

const WRONG_TYPE = { name: "TypeError", code: "ERR_INVALID_ARG_TYPE" };
const WRONG_VALUE = { name: "TypeError", code: "ERR_INVALID_ARG_VALUE" };
const OUT_OF_RANGE = { name: "RangeError", code: "ERR_OUT_OF_RANGE" };

/** For each method that takes a key, a call with that key. */
const CALLS = {
  get: (key) => [key],
  getBuffer: (key) => [key],
  has: (key) => [key],
  set: (key) => [key, "v"],
  add: (key) => [key, "v"],
  delete: (key) => [key],
  deleteIfEqual: (key) => [key, "v"],
  ttl: (key) => [key],
  expire: (key) => [key, 1],
  increment: (key) => [key],
  getVersioned: (key) => [key],
  getVersionedBuffer: (key) => [key],
  compareAndSet: (key) => [key, "v", 0n],
  getOrCompute: (key) => [key, () => "v"],
  getOrComputeBuffer: (key) => [key, () => "v"],
  getMany: (key) => [[key]],
  getManyBuffer: (key) => [[key]],
  setMany: (key) => [[[key, "v"]]],
  deleteMany: (key) => [[key]],
  deletePrefix: (key) => [key],
  scan: (key) => [key ?? null],
};

async function allRefuse(self, key, error) {
  for (const [name, argsFor] of Object.entries(CALLS)) {
    await assert.rejects(async () => {
      const result = await Cache.prototype[name].apply(self, argsFor(key));

      result?.next?.();
    }, error, name);
  }
}

function detach(array) {
  structuredClone(array.buffer, { transfer: [array.buffer] });
  return array;
}

test("a key or a value of another type is refused", async (cache) => {
  for (const wrong of [undefined, null, 1, Symbol(), {}, new Uint16Array(1), new ArrayBuffer(1)]) {
    await allRefuse(cache, wrong, WRONG_TYPE);
    assert.throws(() => cache.set("key", wrong), { ...WRONG_TYPE, message: /^value must be/ });
    assert.throws(() => cache.setMany([["key", wrong]]), WRONG_TYPE);
  }
  assert.equal(cache.stats().keys, 0);
});

test("a lone surrogate is refused, wherever it lies", async (cache) => {
  const long = `${"k".repeat(1022)}\ud800`;

  for (const string of ["\ud800", "\udc00", "a\ud800b", "\udc00\ud800", "😀\udc00", long]) {
    await allRefuse(cache, string, { ...WRONG_VALUE, message: /lone surrogate/ });
    assert.throws(() => cache.set("key", string), WRONG_VALUE);
  }
  cache.set("\ufffd😀", "\ufffd😀");
  assert.equal(cache.get("\ufffd😀"), "\ufffd😀");
});

test("a key or a value that is too long is refused, not cut", async (cache) => {
  await allRefuse(cache, "é".repeat(2049), { name: "RangeError", code: "ENAMETOOLONG" });
  assert.throws(() => cache.set("key", Buffer.allocUnsafe((64 << 20) + 1)),
    { name: "RangeError", code: "EFBIG", message: /64 MiB/ });
});

test("a detached array is not taken for an empty one", async (cache) => {
  await allRefuse(cache, detach(new Uint8Array(8)), WRONG_VALUE);
  assert.throws(() => cache.set("key", detach(new Uint8Array(8))), { message: /detached/ });
});

test("a TTL that is not above zero, or is huge, is refused", (cache) => {
  for (const ttlMs of [0, -0, -1, NaN, -Infinity, 2 ** 53, 1e300]) {
    assert.throws(() => cache.set("key", "v", ttlMs), { ...OUT_OF_RANGE, message: /Infinity for/ });
    assert.throws(() => cache.expire("key", ttlMs), OUT_OF_RANGE);
  }
  for (const ttlMs of ["5", null, 5n, {}]) {
    assert.throws(() => cache.set("key", "v", ttlMs), WRONG_TYPE);
  }
  assert.throws(() => cache.expire("key"), WRONG_TYPE);
  assert.equal(cache.has("key"), false);
});

test("other bad arguments are refused", async (cache) => {
  for (const delta of [0.5, NaN, 2 ** 53, 2n ** 63n]) {
    assert.throws(() => cache.increment("n", delta), OUT_OF_RANGE);
  }
  assert.throws(() => cache.increment("n", "1"), WRONG_TYPE);
  assert.throws(() => cache.compareAndSet("key", "v", 0), WRONG_TYPE);
  assert.throws(() => cache.compareAndSet("key", "v", 2n ** 64n), OUT_OF_RANGE);
  assert.throws(() => cache.deleteMany("key"), WRONG_TYPE);
  assert.throws(() => cache.setMany(["kv"]), WRONG_TYPE);
  assert.throws(() => cache.deletePrefix(""), { ...WRONG_VALUE, message: /flush/ });
  await assert.rejects(cache.getOrCompute("key", "v"), WRONG_TYPE);
  await assert.rejects(cache.getOrCompute("key", () => "v", 1000), WRONG_TYPE);
  await assert.rejects(cache.getOrCompute("key", () => "v", { ttl: 1 }), WRONG_VALUE);
  await assert.rejects(cache.getOrCompute("key", () => "v", { signal: {} }), WRONG_TYPE);
  await assert.rejects(cache.getOrCompute("key", () => "v", { leaseMs: 2 ** 32 }), OUT_OF_RANGE);
});

test("opening says what is wrong, and what to do", () => {
  assert.throws(() => new Cache("/dev/kvcache-\x1b"),
    { code: "ENODEV", message: /^"\/dev\/kvcache-\\u001b": .*modprobe kvcache/ });
  assert.throws(() => new Cache("/dev/null"), { code: "ENOTTY", message: /not a kvcache device/ });
  assert.throws(() => new Cache("/dev/kvcache\0-other"), WRONG_VALUE);
  assert.throws(() => new Cache({ readOnly: true }), WRONG_TYPE);
  assert.throws(() => new Cache(undefined, { readonly: true }), { message: /use readOnly/ });
  assert.throws(() => new Cache(undefined, { readOnly: "no" }), WRONG_TYPE);
  assert.throws(() => new Cache(undefined, { copiesBytes: 1 }), OUT_OF_RANGE);
});

test("a user without permission is told so", (cache, t) => {
  process.seteuid("nobody");
  t.after(() => process.seteuid(0));
  assert.throws(() => new Cache(), { code: "EACCES", message: /join the group/ });
});

test("a closed cache refuses every call but close", async (cache) => {
  cache.close();
  cache.close();
  await allRefuse(cache, "key", { code: "ERR_KVCACHE_CLOSED" });
  assert.throws(() => cache.stats(), { code: "ERR_KVCACHE_CLOSED" });
  assert.throws(() => cache.flush(), { code: "ERR_KVCACHE_CLOSED" });
});

test("a wrong `this` is a TypeError", async (cache) => {
  for (const self of [undefined, {}, Object.create(cache)]) await allRefuse(self, "key", TypeError);
});

test("a getter may use or close the cache, or detach an earlier key", (cache) => {
  const withGetter = (array, get) => Object.defineProperty(array, 1, { get });
  const key = new Uint8Array(8);

  cache.set("a", "1");
  assert.deepEqual(cache.getMany(withGetter(["a"], () => cache.get("a"))), ["1", undefined]);
  assert.throws(() => cache.setMany([withGetter([key], () => detach(key) && "v")]), WRONG_VALUE);
  assert.throws(() => cache.getMany(withGetter(["a"], () => cache.close() ?? "b")),
    { code: "ERR_KVCACHE_CLOSED" });
});

test("a setter may close the cache while a result is filled in", (cache) => {
  const keys = Array.from({ length: 1002 }, () => "key");
  let values;

  cache.set("key", "v");
  // The argument's copy has this element as its own, so only the result meets the setter.
  Object.defineProperty(Array.prototype, 1000, { configurable: true, set() { cache.close(); } });
  try {
    values = cache.getMany(keys);
  } finally {
    Array.prototype.length = 0;
  }
  assert.equal(values[1001], "v");
  assert.throws(() => cache.get("key"), { code: "ERR_KVCACHE_CLOSED" });
});
