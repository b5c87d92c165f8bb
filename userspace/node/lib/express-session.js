// SPDX-License-Identifier: MIT
// A store for express-session. A session is kept as JSON, until its cookie expires.
"use strict";

const { Store } = require("express-session");
const { Area } = require("./area.js");
const check = require("./arguments.js");
const { isLackOfRoom } = require("./errors.js");

/**
 * @import { SessionData } from "express-session"
 * @import { Callback, KVCacheStore as Api, SessionStoreOptions } from "../types/express-session.js"
 */

const DAY_MS = 24 * 60 * 60 * 1000;

/**
 * Does the work now and calls back later, as express-session expects of a store.
 * @type {<T>(callback: Callback<T> | undefined, work: () => T) => void}
 */
function answer(callback, work) {
  const done = callback ?? ((error) => error && process.emitWarning(/** @type {Error} */ (error)));

  try {
    process.nextTick(done, null, work());
  } catch (error) {
    process.nextTick(done, error);
  }
}

/** @implements {Api} */
class KVCacheStore extends Store {
  #area;
  #ttlMs;

  /** @param {SessionStoreOptions} options */
  constructor(options = {}) {
    const { ttlMs = DAY_MS } = check.options(options, ["cache", "prefix", "ttlMs"]);

    super();
    this.#ttlMs = check.ttl(ttlMs) || Infinity;
    this.#area = new Area(options, "sess:");
  }

  /** @type {Api["get"]} */
  get(id, callback) {
    answer(callback, () => JSON.parse(this.#area.cache.get(this.#area.prefix + id) ?? "null"));
  }

  /** @type {Api["set"]} */
  set(id, session, callback) {
    answer(callback, () => this.#area.replace(this.#area.prefix + id,
      () => JSON.stringify(session), this.#ttlOf(session)));
  }

  /** @type {Api["touch"]} */
  touch(id, session, callback) {
    answer(callback, () => {
      const { cache, prefix } = this.#area;
      const ttlMs = this.#ttlOf(session);

      if (ttlMs <= 0) cache.delete(prefix + id);
      else if (cache.expire(prefix + id, ttlMs)) this.#storeCookie(prefix + id, session, ttlMs);
    });
  }

  /** @type {Api["destroy"]} */
  destroy(id, callback) {
    answer(callback, () => void this.#area.cache.delete(this.#area.prefix + id));
  }

  /** @type {Api["all"]} */
  all(callback) {
    answer(callback, () => Object.fromEntries(
      Array.from(this.#area.entries(this.#area.prefix), ([id, json]) => [id, JSON.parse(json)])));
  }

  /** @type {Api["length"]} */
  length(callback) {
    answer(callback, () => [...this.#area.names(this.#area.prefix)].length);
  }

  /** @type {Api["clear"]} */
  clear(callback) {
    answer(callback, () => void this.#area.cache.deletePrefix(this.#area.prefix));
  }

  /**
   * The next request starts from the stored cookie. If that kept its first expiry, a call of
   * save() past that time would end the session. Another request's write wins over this one.
   * @type {(key: string, session: SessionData, ttlMs: number) => void}
   */
  #storeCookie(key, { cookie }, ttlMs) {
    const stored = this.#area.cache.getVersioned(key);

    if (!stored) return;
    const json = JSON.stringify({ ...JSON.parse(stored.value), cookie });

    try {
      if (json !== stored.value) this.#area.cache.compareAndSet(key, json, stored.version, ttlMs);
    } catch (error) {
      // The key has its new TTL, so the session goes on.
      if (!isLackOfRoom(error)) throw error;
    }
  }

  /** @param {SessionData} session */
  #ttlOf(session) {
    const expires = session?.cookie?.expires;

    return expires ? new Date(expires).getTime() - Date.now() : this.#ttlMs;
  }
}

module.exports = { KVCacheStore };
