// SPDX-License-Identifier: GPL-2.0-only
// Worker threads and other processes, and what their ends do to leases and waits.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { HOUR_MS, eventually, holdLease, openDescriptors, test } from "./lib.mjs";

const PROGRAM = new URL("worker.mjs", import.meta.url);

const statusOf = (worker) => once(worker, "exit").then(([status]) => status);

function inThread(job) {
  const worker = new Worker(PROGRAM, { argv: [job], execArgv: [] });

  return { status: statusOf(worker), kill: () => worker.terminate() };
}

function inProcess(job) {
  const child = fork(PROGRAM, [job], { execArgv: [] });

  return { status: statusOf(child), kill: () => child.kill("SIGKILL") };
}

const inEach = (job) => [inThread(job), inThread(job), inProcess(job), inProcess(job)];
const statuses = (workers) => Promise.all(workers.map(({ status }) => status));

test("threads and processes lose no count", async (cache) => {
  assert.deepEqual(await statuses(inEach("count")), [0, 0, 0, 0]);
  assert.equal(cache.get("count"), "4000");
});

test("threads and processes run one fill, and live just as long as they wait", async (cache) => {
  const workers = inEach("ask");

  await eventually(() => cache.get("asked") === "4");
  cache.set("go", "");
  assert.deepEqual(await statuses(workers), [0, 0, 0, 0]);
  assert.deepEqual(cache.getMany(["fills", "got value"]), ["1", "4"]);
});

for (const [name, start, job] of [
  ["a killed process", inProcess, "ask"],
  ["a terminated thread", inThread, "ask"],
  ["a thread that is terminated while busy", inThread, "askAndSpin"],
]) {
  test(`${name} gives up its lease`, async (cache) => {
    const worker = start(job);

    await eventually(() => cache.has("fills"));
    const waiter = cache.getOrCompute("key", () => "taken over");

    await worker.kill();
    assert.equal(await waiter, "taken over");
  });
}

test("a thread that ends while it waits leaves no descriptor", async (cache, t) => {
  holdLease(t, "key", { leaseMs: HOUR_MS });
  const before = openDescriptors();
  const workers = ["ask", "askAndSpin", "askAndExit"].map(inThread);

  await eventually(() => cache.get("asked") === "3");
  await Promise.all(workers.map((worker) => worker.kill()));
  await eventually(() => openDescriptors() === before);
});

test("a process ends once it has given up its only wait", async (cache, t) => {
  holdLease(t, "key", { leaseMs: HOUR_MS });
  assert.deepEqual(await statuses([inProcess("askAndGiveUp"), inThread("askAndGiveUp")]), [0, 0]);
  assert.equal(cache.get("gave up"), "2");
});

test("an exception that follows a wait is uncaught, as any other", async (cache, t) => {
  const holders = ["key", "next"].map((key) => [key, holdLease(t, key, { leaseMs: HOUR_MS })]);
  const workers = [inProcess("askAndThrow"), inThread("askAndThrow")];

  t.after(() => workers.forEach((worker) => worker.kill()));
  for (const [key, holder] of holders) {
    await eventually(() => cache.get(`asked for ${key}`) === "2");
    holder.fill("value");
    await eventually(() => cache.get(`caught ${key}`) === "2");
  }
  assert.deepEqual(await statuses(workers), [0, 0]);
});

test("a thread or a process may exit as its wait ends", async (cache, t) => {
  const holder = holdLease(t, "key", { leaseMs: HOUR_MS });
  const workers = [inProcess("exitOnceAnswered"), inThread("exitOnceAnswered")];

  await eventually(() => cache.get("asked") === "2");
  holder.fill("value");
  assert.deepEqual(await statuses(workers), [7, 7]);
});
