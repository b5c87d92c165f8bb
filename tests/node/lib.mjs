// SPDX-License-Identifier: GPL-2.0-only
// What the tests share. They run in a guest, with a module that is newly loaded for each file.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test as plainTest } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Cache } from "kvcache";

export const HOUR_MS = 3_600_000;

export function kvctl(...args) {
  return execFileSync("kvctl", args, { encoding: "utf8" }).trimEnd();
}

/** A test that is given a handle on the default cache, which is empty. */
export function test(name, body) {
  plainTest(name, { timeout: 120_000 }, async (t) => {
    const cache = new Cache();

    cache.flush();
    t.after(() => cache.close());
    await body(cache, t);
  });
}

export async function eventually(condition) {
  const deadline = Date.now() + 60_000;

  while (!await condition()) {
    assert.ok(Date.now() < deadline, `timed out on ${condition}`);
    await sleep(10);
  }
}

/** Has the default cache refuse writes until the test ends, or the returned function is called. */
export function refuseWrites(t) {
  const restore = () => kvctl("CONFIG", "SET", "maxmemory", "256mb");

  kvctl("CONFIG", "SET", "maxmemory", "1");
  t.after(restore);
  return restore;
}

/** A promise, with the functions that settle it. */
export function deferred() {
  const result = {};

  result.promise = new Promise((resolve, reject) => Object.assign(result, { resolve, reject }));
  return result;
}

/** Takes a key's lease on a handle of its own, and holds it until it is told to fill or fail. */
export function holdLease(t, key, options) {
  const cache = new Cache();
  const { promise, resolve, reject } = deferred();
  const result = cache.getOrCompute(key, () => promise, options);

  t.after(() => cache.close());
  return { cache, result, fill: resolve, fail: reject };
}

export const mustNotRun = () => assert.fail("it computed a value that another caller fills");

export const openDescriptors = () => fs.readdirSync("/proc/self/fd").length;

/** Starts an Express application, and returns its port. */
export async function listen(t, app) {
  const server = app.listen(0, "127.0.0.1");

  t.after(() => server.close());
  await once(server, "listening");
  return server.address().port;
}

/** Makes one request, on a connection of its own. */
export async function request(port, path, cookie) {
  const headers = cookie ? { cookie } : {};
  const [response] = await once(http.get({ host: "127.0.0.1", port, path, headers, agent: false }),
    "response");
  let body = "";

  for await (const chunk of response) body += chunk;
  return {
    status: response.statusCode,
    headers: response.headers,
    cookie: response.headers["set-cookie"]?.[0].split(";")[0],
    body,
  };
}
