// SPDX-License-Identifier: GPL-2.0-only
// One worker of the site that site.test.mjs runs in a cluster.
import express from "express";
import { rateLimit } from "express-rate-limit";
import session from "express-session";
import { Cache } from "kvcache";
import { KVCacheStore as RateStore } from "kvcache/express-rate-limit";
import { KVCacheStore as SessionStore } from "kvcache/express-session";

const HOUR_MS = 3_600_000;
const cache = new Cache();

// The first worker to render the page never ends, and says who it is.
function render() {
  cache.increment("renders");
  return cache.add("stuck", `${process.pid}`) ? new Promise(() => {}) : "the page";
}

express()
  .use(session({
    store: new SessionStore({ cache }), secret: "s", resave: false, saveUninitialized: false,
  }))
  .get("/visit", (req, res) => {
    req.session.visits = (req.session.visits ?? 0) + 1;
    res.json({ visits: req.session.visits, pid: process.pid });
  })
  .get("/limited", rateLimit({ store: new RateStore({ cache }), windowMs: HOUR_MS, limit: 10 }),
    (req, res) => res.send("hello"))
  .get("/page", async (req, res) => {
    const page = cache.getOrCompute("page", render, { leaseMs: HOUR_MS });

    cache.increment("asked");
    res.send(await page);
  })
  .listen(0, "127.0.0.1");
