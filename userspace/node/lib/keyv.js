// SPDX-License-Identifier: MIT
// A store for Keyv 5 and 6. A key is kept as PREFIX NAMESPACE ":" KEY.
"use strict";

const { EventEmitter } = require("node:events");
const { Area } = require("./area.js");
const check = require("./arguments.js");
const { isLackOfRoom } = require("./errors.js");

/**
 * @import { StoreOptions } from "../types/index.js"
 * @import { KVCacheStore as Api } from "../types/keyv.js"
 */

/** @implements {Api} */
class KVCacheStore extends EventEmitter {
  #area;
  #isKeyv6 = false;
  /** @type {string | undefined} */
  namespace;
  // Keyv 5 offers iterator() only for the dialects that it knows.
  opts = { dialect: "redis" };

  /** @param {StoreOptions} options */
  constructor(options = {}) {
    super();
    this.#area = new Area(check.options(options, ["cache", "prefix"]), "keyv:");
  }

  // The two versions differ on what set() takes and deleteMany() returns, and one program may
  // have both installed. Keyv 6 reads this when it is given a store, and Keyv 5 never does.
  get capabilities() {
    this.#isKeyv6 = true;
    return { expires: true };
  }

  // With its colons escaped, no namespace's prefix is the start of another's.
  get #prefix() {
    return `${this.#area.prefix}${encodeURIComponent(this.namespace ?? "")}:`;
  }

  /** @type {Api["get"]} */
  async get(key) {
    return this.#area.cache.get(this.#prefix + key);
  }

  /** @type {Api["getMany"]} */
  async getMany(keys) {
    const prefix = this.#prefix;

    return this.#area.cache.getMany(keys.map((key) => prefix + key));
  }

  /** @type {Api["has"]} */
  async has(key) {
    return this.#area.cache.has(this.#prefix + key);
  }

  /** @type {Api["hasMany"]} */
  async hasMany(keys) {
    return Promise.all(keys.map((key) => this.has(key)));
  }

  /** @type {Api["set"]} */
  async set(key, value, expiry) {
    const ttlMs = (expiry ?? Infinity) - (this.#isKeyv6 ? Date.now() : 0);

    try {
      this.#area.replace(this.#prefix + key, () => check.string("the serialized value", value),
        ttlMs > Number.MAX_SAFE_INTEGER ? Infinity : ttlMs);
      return true;
    } catch (error) {
      if (!isLackOfRoom(error)) throw error;
      this.#tellListeners(error);
      return false;
    }
  }

  /** @type {Api["setMany"]} */
  async setMany(entries) {
    return Promise.all(entries.map(({ key, value, ttl, expires }) =>
      this.set(key, value, expires ?? ttl)));
  }

  /** @type {Api["delete"]} */
  async delete(key) {
    return this.#area.cache.delete(this.#prefix + key);
  }

  /** @type {Api["deleteMany"]} */
  async deleteMany(keys) {
    const results = await Promise.all(keys.map((key) => this.delete(key)));

    return this.#isKeyv6 ? results : results.every(Boolean);
  }

  /** @type {Api["clear"]} */
  async clear() {
    this.#area.cache.deletePrefix(this.#prefix);
  }

  /** @type {Api["iterator"]} */
  async *iterator() {
    yield* this.#area.entries(this.#prefix);
  }

  /** @type {Api["disconnect"]} */
  async disconnect() {
    this.#area.close();
  }

  /**
   * Node and Keyv 6 throw an "error" event that nobody listens for. A full cache is not worth that.
   * @param {unknown} error
   */
  #tellListeners(error) {
    try {
      this.emit("error", error);
    } catch (thrown) {
      if (thrown !== error) throw thrown;
    }
  }
}

module.exports = { KVCacheStore };
