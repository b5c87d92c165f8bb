// SPDX-License-Identifier: MIT
// Get or compute. On a miss the kernel gives one caller a lease, and the others wait for it to end.
//
// The tasks that wait for one key stand in a line, which has a single wait in the kernel's queue.
// When that is over they ask again in turn, until one is told to wait. So any number of tasks fit,
// and a failed fill wakes one of them rather than all. Each task makes a request of its own, so
// none is given a value that was deleted before it asked.
"use strict";

const addon = require("./addon.js");
const check = require("./arguments.js");
const { CLOSED, counted, errno, failure, returned } = require("./errors.js");

const { EINPROGRESS, EUSERS } = errno;

/**
 * @import { Bytes, ComputeOptions } from "../types/index.js"
 * @typedef {addon.Value | bigint | number} Outcome a value, a lease's token, or an error
 * @typedef {{ asBuffer: boolean, leaseMs: number, resolve: (outcome: Outcome) => void }} Task
 * @typedef {{ id: number, key: Buffer, mark: BigUint64Array, tasks: Set<Task>,
 *   timer?: NodeJS.Timeout }} Line
 */

const LEASE_MAX_MS = 2 ** 32 - 1;
/** How often a line asks again, while other processes have used up the cache's waits. */
const RETRY_MS = 50;

/** @type {(outcome: Outcome) => boolean} */
const mustWait = (outcome) => outcome === -EINPROGRESS || outcome === -EUSERS;

/** @type {(key: Buffer) => string} */
const nameOf = (key) => key.toString("latin1");

/** @param {ComputeOptions} options */
function checkOptions(options) {
  const { ttlMs, leaseMs, signal } = check.options(options, ["ttlMs", "leaseMs", "signal"]);

  if (signal !== undefined && !(signal instanceof AbortSignal)) {
    throw check.wrongType("signal", "an AbortSignal", signal);
  }
  return {
    ttlMs: check.ttl(ttlMs),
    leaseMs: leaseMs === undefined ? 0 : check.integer("leaseMs", leaseMs, 1, LEASE_MAX_MS),
    signal,
  };
}

/**
 * Gives a computed value the type that a hit has.
 * @type {(value: Bytes, asBuffer: boolean) => Bytes}
 */
function asIfRead(value, asBuffer) {
  if (asBuffer) return Buffer.from(value);
  return typeof value === "string" ? value : Buffer.from(value).toString();
}

class Leases {
  #handle;
  #lastId = 0;
  /** What libkvcache remembers of the latest first claim. A new line takes a copy. */
  #mark = new BigUint64Array(1);
  /** @type {Map<string, Line>} */
  #linesByKey = new Map();
  /** @type {Map<number, Line>} */
  #linesById = new Map();

  /** @param {addon.Handle} handle */
  constructor(handle) {
    this.#handle = handle;
  }

  /**
   * @param {Bytes} key
   * @param {() => unknown} compute
   * @param {ComputeOptions} options
   * @param {boolean} asBuffer
   */
  async getOrCompute(key, compute, options, asBuffer) {
    const { ttlMs, leaseMs, signal } = checkOptions(options);
    const id = ++this.#lastId;

    if (typeof compute !== "function") throw check.wrongType("compute", "a function", compute);
    signal?.throwIfAborted();
    let outcome = addon.claim(this.#handle, check.bytes("key", key), asBuffer, id, leaseMs,
      this.#mark.fill(0n));
    if (typeof outcome !== "bigint" && !mustWait(outcome)) return returned(outcome);

    // The caller may reuse its Uint8Array as soon as this function first awaits.
    const ownKey = Buffer.from(key);
    if (mustWait(outcome)) {
      outcome = await this.#wait(this.#lineFor(ownKey, id, outcome), asBuffer, leaseMs, signal);
    }
    if (typeof outcome !== "bigint") return returned(outcome);
    return asIfRead(await this.#fill(ownKey, compute, ttlMs, outcome), asBuffer);
  }

  /** Fails the tasks that wait. */
  close() {
    for (const line of this.#linesById.values()) {
      for (const task of line.tasks) task.resolve(CLOSED);
      this.#remove(line);
    }
  }

  /**
   * @param {Buffer} key
   * @param {() => unknown} compute
   * @param {number} ttlMs
   * @param {bigint} token
   */
  async #fill(key, compute, ttlMs, token) {
    try {
      const value = check.bytes("the computed value", await compute());
      const error = addon.settle(this.#handle, key, value, ttlMs, token);

      // A value that was not stored is still good for this caller, unless it has no bytes.
      if (error && failure(error) instanceof TypeError) throw failure(error);
      return value;
    } catch (error) {
      addon.abandon(this.#handle, key, token);
      throw error;
    }
  }

  /**
   * Takes a claim that was told to wait. Its wait becomes a new line's, unless the key has a line.
   * @type {(key: Buffer, id: number, outcome: Outcome) => Line}
   */
  #lineFor(key, id, outcome) {
    let line = this.#linesByKey.get(nameOf(key));

    if (line) {
      addon.cancelWait(this.#handle, id);
      return line;
    }
    counted(addon.watch(this.#handle, () => this.#onReadable()));
    line = { id, key, mark: this.#mark.slice(), tasks: new Set() };
    this.#linesByKey.set(nameOf(key), line);
    this.#linesById.set(id, line);
    this.#retryIfUnqueued(line, outcome);
    return line;
  }

  /**
   * @param {Line} line
   * @param {boolean} asBuffer
   * @param {number} leaseMs
   * @param {AbortSignal} [signal]
   * @returns {Promise<Outcome>}
   */
  #wait(line, asBuffer, leaseMs, signal) {
    return new Promise((resolve, reject) => {
      const onAbort = () => {
        line.tasks.delete(task);
        if (!line.tasks.size) this.#remove(line);
        reject(signal?.reason);
      };
      /** @type {Task} */
      const task = {
        asBuffer,
        leaseMs,
        resolve(outcome) {
          signal?.removeEventListener("abort", onAbort);
          resolve(outcome);
        },
      };

      line.tasks.add(task);
      signal?.addEventListener("abort", onAbort, { once: true });
    });
  }

  #onReadable() {
    for (let id; (id = addon.nextWait(this.#handle)) >= 0;) {
      const line = this.#linesById.get(id);

      if (line) this.#serve(line);
    }
  }

  /** @type {(line: Line) => void} */
  #serve(line) {
    for (const task of line.tasks) {
      const outcome = addon.claim(this.#handle, line.key, task.asBuffer, line.id, task.leaseMs,
        line.mark);

      if (mustWait(outcome)) return this.#retryIfUnqueued(line, outcome);
      line.tasks.delete(task);
      task.resolve(outcome);
    }
    this.#remove(line);
  }

  /** @type {(line: Line, outcome: Outcome) => void} */
  #retryIfUnqueued(line, outcome) {
    if (outcome === -EUSERS) line.timer = setTimeout(() => this.#serve(line), RETRY_MS);
  }

  /** @type {(line: Line) => void} */
  #remove(line) {
    clearTimeout(line.timer);
    addon.cancelWait(this.#handle, line.id);
    this.#linesByKey.delete(nameOf(line.key));
    this.#linesById.delete(line.id);
    if (!this.#linesById.size) addon.unwatch(this.#handle);
  }
}

module.exports = { Leases };
