// SPDX-License-Identifier: MIT
import { type SessionData, Store } from "express-session";
import type { StoreOptions } from "./index.js";

export interface SessionStoreOptions extends StoreOptions {
  /** How long an idle session lasts if its cookie has no expiry. The default is a day. */
  ttlMs?: number;
}

export type Callback<Result = void> = (error: unknown, result?: Result) => void;

/** A store for express-session. The default prefix is "sess:". */
export class KVCacheStore extends Store {
  constructor(options?: SessionStoreOptions);

  get(id: string, callback: Callback<SessionData | null>): void;
  set(id: string, session: SessionData, callback?: Callback): void;
  touch(id: string, session: SessionData, callback?: Callback): void;
  destroy(id: string, callback?: Callback): void;
  all(callback: Callback<Record<string, SessionData>>): void;
  length(callback: Callback<number>): void;
  /** Deletes the keys with this store's prefix, and no others. */
  clear(callback?: Callback): void;
}
