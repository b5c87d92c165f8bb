// SPDX-License-Identifier: MIT
// What the stores share: each keeps to an area of a cache, which is the keys with its prefix.
"use strict";

const check = require("./arguments.js");
const { isLackOfRoom, isWrongType } = require("./errors.js");
const { Cache } = require("./index.js");

/** @import { Cache as Api, StoreOptions } from "../types/index.js" */

class Area {
  #ownsCache;

  /**
   * @param {StoreOptions} options
   * @param {string} defaultPrefix
   */
  constructor(options, defaultPrefix) {
    const { cache, prefix = defaultPrefix } = options;
    const isPath = cache === undefined || typeof cache === "string";

    if (!check.string("prefix", prefix)) {
      throw check.wrongValue("prefix is empty: give one, so that clearing spares others' keys");
    }
    if (!isPath && !(cache instanceof Cache)) {
      throw check.wrongType("cache", "a Cache or the path of a device", cache);
    }
    this.prefix = prefix;
    /** @type {Api} */
    this.cache = isPath ? new Cache(cache) : cache;
    this.#ownsCache = isPath;
  }

  /**
   * Stores a value whose time may have run out already. Whatever happens, the old value goes.
   * @param {string} key
   * @param {() => string} serialize
   * @param {number} ttlMs
   */
  replace(key, serialize, ttlMs) {
    if (ttlMs <= 0) {
      this.cache.delete(key);
      return;
    }
    try {
      this.cache.set(key, serialize(), ttlMs);
    } catch (error) {
      // A full cache may have room for the new value once it need not hold both.
      if (!this.cache.delete(key) || !isLackOfRoom(error)) throw error;
      this.cache.set(key, serialize(), ttlMs);
    }
  }

  /**
   * Yields each key that starts with a prefix once, less that prefix.
   * @param {string} prefix
   */
  *names(prefix) {
    const seen = new Set();

    for (const key of this.cache.scan(`${prefix.replace(/[*?[\]\\]/g, "\\$&")}*`)) {
      if (typeof key !== "string" || seen.has(key)) continue;
      seen.add(key);
      yield key.slice(prefix.length);
    }
  }

  /**
   * As names(), with the value of each. It skips collections, which no store has written.
   * @param {string} prefix
   * @returns {Generator<[string, string]>}
   */
  *entries(prefix) {
    for (const name of this.names(prefix)) {
      const value = this.#stringAt(prefix + name);

      if (value !== undefined) yield [name, value];
    }
  }

  close() {
    if (this.#ownsCache) this.cache.close();
  }

  /** @param {string} key */
  #stringAt(key) {
    try {
      return this.cache.get(key);
    } catch (error) {
      if (!isWrongType(error)) throw error;
      return undefined;
    }
  }
}

module.exports = { Area };
