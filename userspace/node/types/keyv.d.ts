// SPDX-License-Identifier: MIT
import { EventEmitter } from "node:events";
import type { StoreOptions } from "./index.js";

/** A store for Keyv 5 and 6. Give each Keyv its own. The default prefix is "keyv:". */
export class KVCacheStore extends EventEmitter {
  constructor(options?: StoreOptions);

  /** Keyv sets this. */
  namespace: string | undefined;
  opts: Record<string, unknown>;

  get(key: string): Promise<string | undefined>;
  getMany(keys: string[]): Promise<(string | undefined)[]>;
  has(key: string): Promise<boolean>;
  hasMany(keys: string[]): Promise<boolean[]>;
  /** `expiry` is a TTL from Keyv 5, and a Unix time in milliseconds from Keyv 6. */
  set(key: string, value: string, expiry?: number): Promise<boolean>;
  setMany(entries: { key: string; value: string; ttl?: number; expires?: number }[]):
    Promise<boolean[]>;
  delete(key: string): Promise<boolean>;
  /** Gives Keyv 6 a result for each key, and Keyv 5 whether they all existed. */
  deleteMany(keys: string[]): Promise<boolean[] | boolean>;
  /** Deletes the keys of this prefix and namespace, and no others. */
  clear(): Promise<void>;
  iterator(): AsyncGenerator<[string, string], void>;
  /** Closes the cache, unless it was given to the constructor open. */
  disconnect(): Promise<void>;
}
