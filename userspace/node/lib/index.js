// SPDX-License-Identifier: MIT
// The class Cache. types/index.d.ts says what each method does.
"use strict";

const { isUtf8 } = require("node:buffer");
const addon = require("./addon.js");
const check = require("./arguments.js");
const { MISS, coded, counted, failure, found, openFailure, returned } = require("./errors.js");
const { Leases } = require("./leases.js");

/** @import { Bytes, Cache as Api, CacheOptions } from "../types/index.js" */

const COPIES_MIN_BYTES = 2 ** 16;
const COPIES_MAX_BYTES = 2 ** 30;

/** @type {(path: string, options: CacheOptions) => addon.Handle} */
function open(path, options) {
  const { readOnly = false, copiesBytes = 0 } = check.options(options, ["readOnly", "copiesBytes"]);

  if (check.string("path", path).includes("\0")) throw check.wrongValue("path must have no NUL");
  if (typeof readOnly !== "boolean") throw check.wrongType("readOnly", "a boolean", readOnly);
  if (copiesBytes !== 0) {
    check.integer("copiesBytes", copiesBytes, COPIES_MIN_BYTES, COPIES_MAX_BYTES);
  }

  const handle = addon.open(path, readOnly);
  if (typeof handle === "number") throw openFailure(handle, path);

  // Copies only save time, so a cache with no room for their counters is still of use.
  const error = copiesBytes && addon.keepCopies(handle, copiesBytes);
  if (error) {
    process.emitWarning(`kvcache keeps no local copies: ${failure(error).message}`,
      { code: "KVCACHE_NO_COPIES" });
  }
  return handle;
}

/** @implements {Api} */
class Cache {
  #handle;
  #leases;

  /** @param {CacheOptions} options */
  constructor(path = addon.defaultDevice(), options = {}) {
    this.#handle = open(path, options);
    this.#leases = new Leases(this.#handle);
  }

  /** @type {Api["get"]} */
  get(key) {
    return found(addon.get(this.#handle, check.bytes("key", key), false));
  }

  /** @type {Api["getBuffer"]} */
  getBuffer(key) {
    return found(addon.get(this.#handle, check.bytes("key", key), true));
  }

  /** @type {Api["has"]} */
  has(key) {
    return counted(addon.has(this.#handle, check.bytes("key", key))) > 0;
  }

  /** @type {Api["set"]} */
  set(key, value, ttlMs) {
    counted(addon.set(this.#handle, check.bytes("key", key), check.bytes("value", value),
      check.ttl(ttlMs)));
  }

  /** @type {Api["add"]} */
  add(key, value, ttlMs) {
    return counted(addon.add(this.#handle, check.bytes("key", key), check.bytes("value", value),
      check.ttl(ttlMs))) > 0;
  }

  /** @type {Api["delete"]} */
  delete(key) {
    return counted(addon.delete(this.#handle, check.bytes("key", key))) > 0;
  }

  /** @type {Api["deleteIfEqual"]} */
  deleteIfEqual(key, value) {
    return counted(addon.deleteIfEqual(this.#handle, check.bytes("key", key),
      check.bytes("value", value))) > 0;
  }

  /** @type {Api["ttl"]} */
  ttl(key) {
    const result = addon.ttl(this.#handle, check.bytes("key", key));

    return result === MISS ? undefined : counted(result);
  }

  /** @type {Api["expire"]} */
  expire(key, ttlMs) {
    if (ttlMs === undefined) throw check.wrongType("ttlMs", "a number", ttlMs);
    return counted(addon.expire(this.#handle, check.bytes("key", key), check.ttl(ttlMs))) > 0;
  }

  /** @type {(key: Bytes, delta?: number | bigint, ttlMs?: number) => any} */
  increment(key, delta, ttlMs) {
    const sum = returned(addon.increment(this.#handle, check.bytes("key", key),
      delta === undefined ? 1n : check.delta(delta), check.ttl(ttlMs)));

    if (typeof delta === "bigint") return sum;
    if (Number.isSafeInteger(Number(sum))) return Number(sum);
    throw coded(RangeError, "ERR_OUT_OF_RANGE",
      `the counter is now ${sum}, which a number cannot hold: give delta as a bigint, to get one`);
  }

  /** @type {Api["getVersioned"]} */
  getVersioned(key) {
    return found(addon.getVersioned(this.#handle, check.bytes("key", key), false));
  }

  /** @type {Api["getVersionedBuffer"]} */
  getVersionedBuffer(key) {
    return found(addon.getVersioned(this.#handle, check.bytes("key", key), true));
  }

  /** @type {Api["compareAndSet"]} */
  compareAndSet(key, value, version, ttlMs) {
    return counted(addon.compareAndSet(this.#handle, check.bytes("key", key),
      check.bytes("value", value), check.ttl(ttlMs), check.version(version))) > 0;
  }

  /** @type {Api["getOrCompute"]} */
  getOrCompute(key, compute, options = {}) {
    return /** @type {Promise<string>} */ (this.#leases.getOrCompute(key, compute, options, false));
  }

  /** @type {Api["getOrComputeBuffer"]} */
  getOrComputeBuffer(key, compute, options = {}) {
    return /** @type {Promise<Buffer>} */ (this.#leases.getOrCompute(key, compute, options, true));
  }

  /** @type {Api["getMany"]} */
  getMany(keys) {
    return returned(addon.getMany(this.#handle, check.keys(keys), false));
  }

  /** @type {Api["getManyBuffer"]} */
  getManyBuffer(keys) {
    return returned(addon.getMany(this.#handle, check.keys(keys), true));
  }

  /** @type {Api["setMany"]} */
  setMany(entries, ttlMs) {
    const pairs = check.list("entries", entries).map((entry) => {
      if (!Array.isArray(entry)) throw check.wrongType("each entry", "[key, value]", entry);
      return entry;
    });

    counted(addon.setMany(this.#handle, pairs.map((pair) => check.bytes("each key", pair[0])),
      pairs.map((pair) => check.bytes("each value", pair[1])), check.ttl(ttlMs)));
  }

  /** @type {Api["deleteMany"]} */
  deleteMany(keys) {
    return counted(addon.deleteMany(this.#handle, check.keys(keys)));
  }

  /** @type {Api["deletePrefix"]} */
  deletePrefix(prefix) {
    if (!check.bytes("prefix", prefix).length) {
      throw check.wrongValue("prefix is empty: to delete every key, call flush()");
    }
    return counted(addon.deletePrefix(this.#handle, prefix));
  }

  /** @type {Api["flush"]} */
  flush() {
    counted(addon.flush(this.#handle));
  }

  /** @type {Api["scan"]} */
  *scan(pattern = "*") {
    let cursor = 0n;

    check.bytes("pattern", pattern);
    do {
      /** @type {[bigint, ...Buffer[]]} */
      const [next, ...keys] = returned(addon.scan(this.#handle, pattern, cursor));

      for (const key of keys) yield isUtf8(key) ? key.toString() : key;
      cursor = next;
    } while (cursor);
  }

  /** @type {Api["stats"]} */
  stats() {
    return returned(addon.stats(this.#handle));
  }

  /** @type {Api["close"]} */
  close() {
    this.#leases.close();
    addon.close(this.#handle);
  }
}

module.exports = { Cache };
