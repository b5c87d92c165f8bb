// SPDX-License-Identifier: GPL-2.0-only
// Usage: node node.mjs kvcache|copies|ioredis
//
// Makes calls from Node for tests/bench/guest/client.c, which says what they are.
import { createInterface } from "node:readline";

const KEYS = 10_000;
const HOT_KEYS = 100;
const DRAWS = 1 << 14;
const COPIES_BYTES = 2 << 20;

// A string from a Buffer is flat, as one that came in a request is.
const flat = (text) => Buffer.from(text).toString();
const keys = Array.from({ length: KEYS }, (_, i) => flat(`key:${String(i).padStart(12, "0")}`));
const value = flat("v".repeat(100));

function draw(range) {
  return Array.from({ length: DRAWS }, () => keys[Math.floor(Math.random() * range)]);
}

function checkHit(got) {
  if (got?.length !== value.length) throw new Error("a GET missed");
}

async function binding(options) {
  const { Cache } = await import("kvcache");
  const cache = new Cache(undefined, options);

  return {
    get(drawn, count) {
      for (let i = 0; i < count; i++) checkHit(cache.get(drawn[i % DRAWS]));
    },
    set(drawn, count) {
      for (let i = 0; i < count; i++) cache.set(drawn[i % DRAWS], value);
    },
    close: () => cache.close(),
  };
}

async function ioredis() {
  const { Redis } = await import("ioredis");
  const redis = new Redis({ path: process.env.KVBENCH_SOCKET });

  return {
    async get(drawn, count) {
      for (let i = 0; i < count; i++) checkHit(await redis.get(drawn[i % DRAWS]));
    },
    async set(drawn, count) {
      for (let i = 0; i < count; i++) await redis.set(drawn[i % DRAWS], value);
    },
    close: () => redis.disconnect(),
  };
}

const clients = { kvcache: binding, copies: () => binding({ copiesBytes: COPIES_BYTES }), ioredis };
const client = await clients[process.argv[2]]();
const any = draw(KEYS);
const hot = draw(HOT_KEYS);
const operations = {
  get: (count) => client.get(any, count),
  hot: (count) => client.get(hot, count),
  set: (count) => client.set(any, count),
};

await client.set(keys, KEYS);
console.log("ready");
for await (const line of createInterface({ input: process.stdin })) {
  const [operation, count] = line.split(" ");

  await operations[operation](Number(count));
  console.log("done");
}
client.close();
