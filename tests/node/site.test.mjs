// SPDX-License-Identifier: GPL-2.0-only
// An Express site in a cluster of processes, which take connections in turn.
import assert from "node:assert/strict";
import cluster from "node:cluster";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { eventually, request, test } from "./lib.mjs";

const WORKERS = 3;

const times = (length, make) => Promise.all(Array.from({ length }, make));

test("a cluster shares its state, and outlives a killed worker", async (cache, t) => {
  cluster.setupPrimary({ exec: fileURLToPath(new URL("site.mjs", import.meta.url)), execArgv: [] });
  t.after(() => Object.values(cluster.workers).forEach((worker) => worker.process.kill()));
  const [[{ port }]] = await times(WORKERS, () => once(cluster.fork(), "listening"));
  const { cookie } = await request(port, "/visit");
  const visit = async () => JSON.parse((await request(port, "/visit", cookie)).body);
  let visits = 1;

  await t.test("every worker sees the session", async () => {
    const pids = new Set();

    await eventually(async () => {
      const reply = await visit();

      assert.equal(reply.visits, ++visits);
      return pids.add(reply.pid).size === WORKERS;
    });
  });

  await t.test("the limit is exact", async () => {
    const replies = await times(30, () => request(port, "/limited"));

    assert.deepEqual(replies.map(({ status }) => status).sort(),
      [...Array(10).fill(200), ...Array(20).fill(429)]);
  });

  await t.test("one worker takes over the page of one that is killed mid-request", async () => {
    const replies = times(9, () => request(port, "/page", cookie).catch((error) => error));

    await eventually(() => cache.get("asked") === "9");
    const exited = once(cluster, "exit");

    process.kill(Number(cache.get("stuck")), "SIGKILL");
    assert.deepEqual(new Set((await replies).map(({ body, code }) => body ?? code)),
      new Set(["the page", "ECONNRESET"]));
    assert.equal(cache.get("renders"), "2");
    await exited;
    await eventually(() => Object.keys(cluster.workers).length === WORKERS - 1);
  });

  await t.test("the session and the limit outlive it", async () => {
    assert.equal((await visit()).visits, visits + 1);
    assert.equal((await request(port, "/limited")).status, 429);
  });
});
