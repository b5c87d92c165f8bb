// SPDX-License-Identifier: MIT
import type { ClientRateLimitInfo, Options, Store } from "express-rate-limit";
import type { StoreOptions } from "./index.js";

/** A store for express-rate-limit. Give each limiter its own prefix. The default is "rl:". */
export class KVCacheStore implements Store {
  constructor(options?: StoreOptions);

  readonly prefix: string;

  init(options: Pick<Options, "windowMs">): void;
  get(key: string): Promise<ClientRateLimitInfo | undefined>;
  increment(key: string): Promise<ClientRateLimitInfo>;
  decrement(key: string): Promise<void>;
  resetKey(key: string): Promise<void>;
  /** Deletes the keys with this store's prefix, and no others. */
  resetAll(): Promise<void>;
  /** Closes the cache, unless it was given to the constructor open. */
  shutdown(): void;
}
