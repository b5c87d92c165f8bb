// SPDX-License-Identifier: GPL-2.0-only
// Usage: worker.mjs JOB. One job of workers.test.mjs, in a worker thread or a process.
import { Cache } from "kvcache";

const cache = new Cache(undefined, { copiesBytes: 1 << 20 });
const LONG_LEASE = { leaseMs: 3_600_000 };

const jobs = {
  count() {
    for (let i = 0; i < 1000; i++) cache.increment("count");
  },

  // Fills the key once the test lets it, or waits for whoever does.
  async ask() {
    const value = cache.getOrCompute("key", async () => {
      cache.increment("fills");
      while (!cache.has("go")) await new Promise((resolve) => setTimeout(resolve, 10));
      return "value";
    }, LONG_LEASE);

    cache.increment("asked");
    cache.increment(`got ${await value}`);
  },

  async askAndSpin() {
    jobs.ask();
    for (;;) cache.get("key");
  },

  async askAndExit() {
    jobs.ask();
    process.exit();
  },

  async askAndGiveUp() {
    const controller = new AbortController();
    const value = cache.getOrCompute("key", () => "", { signal: controller.signal });

    controller.abort();
    await value.catch(() => cache.increment("gave up"));
  },

  async askAndThrow() {
    process.on("uncaughtException", ({ message }) => cache.increment(`caught ${message}`));
    for (const key of ["key", "next"]) {
      const value = cache.getOrCompute(key, () => "");

      cache.increment(`asked for ${key}`);
      await value;
      process.nextTick(() => { throw new Error(key); });
    }
  },

  async exitOnceAnswered() {
    await jobs.ask();
    process.exit(7);
  },
};

await jobs[process.argv[2]]();
