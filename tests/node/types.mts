// SPDX-License-Identifier: GPL-2.0-only
// Uses of the package that tsc must accept, or refuse. "make lint" checks them.
import { rateLimit } from "express-rate-limit";
import session from "express-session";
import Keyv from "keyv";
import Keyv5 from "keyv5";
import { Cache } from "kvcache";
import { KVCacheStore as RateStore } from "kvcache/express-rate-limit";
import { KVCacheStore as SessionStore } from "kvcache/express-session";
import { KVCacheStore as KeyvStore } from "kvcache/keyv";

const cache = new Cache(undefined, { copiesBytes: 1 << 20 });

cache.get("key") satisfies string | undefined;
cache.getBuffer(new Uint8Array(1)) satisfies Buffer | undefined;
cache.increment("key") satisfies number;
cache.increment("key", 1n) satisfies bigint;
cache.getOrCompute("key", async () => "value", { ttlMs: 1 }) satisfies Promise<string>;
cache.stats().keyspace_hits satisfies number;
cache.setMany(new Map([["key", "value"]]));

// @ts-expect-error: a key may be missing
cache.get("key") satisfies string;
// @ts-expect-error: a value is a string or bytes
cache.set("key", 1);
// @ts-expect-error: a version is a bigint
cache.compareAndSet("key", "value", 0);
// @ts-expect-error: the option is readOnly
new Cache(undefined, { readonly: true });

new Keyv({ store: new KeyvStore({ cache }) });
new Keyv5({ store: new KeyvStore({ cache }) });
new Keyv(new KeyvStore());
new Keyv5(new KeyvStore());
session({ secret: "secret", store: new SessionStore({ cache: "/dev/kvcache-shop", ttlMs: 1 }) });
rateLimit({ store: new RateStore({ prefix: "login:" }) });
