// SPDX-License-Identifier: MIT
// A store for express-rate-limit: a counter for each client, which expires with its window.
//
// A full cache cannot count. Failing would refuse every request or, with passOnStoreError, limit
// none. So the hits that do not fit are counted in this process, and added to the shared ones.
"use strict";

const { MemoryStore } = require("express-rate-limit");
const { Area } = require("./area.js");
const check = require("./arguments.js");
const { isLackOfRoom } = require("./errors.js");

/**
 * @import { ClientRateLimitInfo as Count, Options } from "express-rate-limit"
 * @import { KVCacheStore as Api } from "../types/express-rate-limit.js"
 * @import { StoreOptions } from "../types/index.js"
 */

/** MemoryStore forgets its counts on a timer, and Node runs a longer one every millisecond. */
const LOCAL_WINDOW_MAX_MS = 2 ** 31 - 1;

/** @type {(shared: Count, local: Count | undefined) => Count} */
function sum(shared, local) {
  return { ...shared, totalHits: shared.totalHits + (local?.totalHits ?? 0) };
}

/** @implements {Api} */
class KVCacheStore {
  #area;
  // Until init() is called, counting fails rather than make a counter that never expires.
  #windowMs = NaN;
  /** @type {MemoryStore | undefined} */
  #local;
  #nextWarningAt = 0;

  /** @param {StoreOptions} options */
  constructor(options = {}) {
    this.#area = new Area(check.options(options, ["cache", "prefix"]), "rl:");
  }

  get prefix() {
    return this.#area.prefix;
  }

  /** @type {Api["init"]} */
  init({ windowMs }) {
    this.#windowMs = check.ttl(windowMs ?? NaN, "windowMs") || Infinity;
  }

  /** @type {Api["get"]} */
  async get(key) {
    const hits = this.#area.cache.get(this.prefix + key);
    const local = await this.#localCount(key);

    return hits === undefined ? local : sum(this.#sharedCount(key, Number(hits)), local);
  }

  /** @type {Api["increment"]} */
  async increment(key) {
    try {
      const hits = this.#area.cache.increment(this.prefix + key, 1, this.#windowMs);

      return sum(this.#sharedCount(key, hits), await this.#localCount(key));
    } catch (error) {
      if (!isLackOfRoom(error)) throw error;
      this.#warn(/** @type {Error} */ (error));
      return this.#incrementLocally(key);
    }
  }

  /** @type {Api["decrement"]} */
  async decrement(key) {
    if ((await this.#localCount(key))?.totalHits) return this.#local?.decrement(key);
    try {
      this.#decrementShared(this.prefix + key);
    } catch (error) {
      // The hit stays counted, which errs on the safe side.
      if (!isLackOfRoom(error)) throw error;
    }
  }

  /** @type {Api["resetKey"]} */
  async resetKey(key) {
    this.#area.cache.delete(this.prefix + key);
    await this.#local?.resetKey(key);
  }

  /** @type {Api["resetAll"]} */
  async resetAll() {
    this.#area.cache.deletePrefix(this.prefix);
    await this.#local?.resetAll();
  }

  /** @type {Api["shutdown"]} */
  shutdown() {
    this.#local?.shutdown();
    this.#area.close();
  }

  /** @type {(key: string, totalHits: number) => Count} */
  #sharedCount(key, totalHits) {
    const leftMs = this.#area.cache.ttl(this.prefix + key) ?? 0;

    return { totalHits, resetTime: leftMs < Infinity ? new Date(Date.now() + leftMs) : undefined };
  }

  /** @type {(key: string) => Promise<Count | undefined>} */
  async #localCount(key) {
    const count = await this.#local?.get(key);

    // MemoryStore keeps a count for a while after its window has ended.
    return count && Number(count.resetTime) > Date.now() ? { ...count } : undefined;
  }

  /** @type {(key: string) => Promise<Count>} */
  async #incrementLocally(key) {
    if (!this.#local) {
      const windowMs = Math.min(this.#windowMs, LOCAL_WINDOW_MAX_MS);

      this.#local = new MemoryStore();
      this.#local.init(/** @type {Options} */ ({ windowMs }));
    }
    const { totalHits, resetTime } = await this.#local.increment(key);
    const sharedHits = Number(this.#area.cache.get(this.prefix + key) ?? 0);

    return { totalHits: totalHits + sharedHits, resetTime };
  }

  /**
   * Adding -1 would start the next window below zero, if this one has just ended.
   * @param {string} key
   */
  #decrementShared(key) {
    const { cache } = this.#area;

    for (;;) {
      const counter = cache.getVersioned(key);
      const leftMs = cache.ttl(key);

      if (!counter || !leftMs || !(Number(counter.value) > 0)) return;
      if (cache.compareAndSet(key, `${Number(counter.value) - 1}`, counter.version, leftMs)) return;
    }
  }

  /** @param {Error} error */
  #warn(error) {
    if (Date.now() < this.#nextWarningAt) return;
    this.#nextWarningAt = Date.now() + this.#windowMs;
    process.emitWarning(`each process counts its own hits for the rate limit, as ${error.message}`,
      { code: "KVCACHE_LOCAL_RATE_LIMIT" });
  }
}

module.exports = { KVCacheStore };
