// SPDX-License-Identifier: GPL-2.0-only
import assert from "node:assert/strict";
import { promisify } from "node:util";
import express from "express";
import session from "express-session";
import { KVCacheStore } from "kvcache/express-session";
import timekeeper from "timekeeper";
import { HOUR_MS, eventually, listen, refuseWrites, request, test } from "./lib.mjs";

const call = (store, method, ...args) => promisify(store[method]).call(store, ...args);
const expiringIn = (ms) => ({ cookie: { expires: new Date(Date.now() + ms) } });

function site(errors = [], cookie = {}) {
  const store = new KVCacheStore();

  return express()
    .use(session({ store, cookie, secret: "s", resave: false, saveUninitialized: false }))
    .get("/who", (req, res) => res.send(req.session.user ?? "nobody"))
    .get("/login", (req, res) => {
      req.session.user = req.query.user.repeat(req.query.times ?? 1);
      res.send("welcome");
    })
    .get("/remember", (req, res) => {
      req.session.cookie.maxAge = HOUR_MS;
      res.send("for an hour");
    })
    .get("/save", (req, res) => req.session.save(() => res.send("saved")))
    .get("/logout", (req, res) => req.session.destroy(() => res.send("bye")))
    .use((error, req, res, next) => {
      errors.push(error.code);
      next(error);
    })
    .set("env", "test");
}

test("a session lasts from login to logout", async (cache, t) => {
  const port = await listen(t, site());
  const { cookie } = await request(port, "/login?user=ada");

  assert.equal((await request(port, "/who", cookie)).body, "ada");
  assert.equal((await request(port, "/who")).body, "nobody");
  await request(port, "/logout", cookie);
  assert.equal((await request(port, "/who", cookie)).body, "nobody");
  assert.equal(cache.stats().keys, 0);
});

test("a session's TTL is its cookie's, or else the option's", async (cache) => {
  const store = new KVCacheStore({ ttlMs: 4 * HOUR_MS });
  const hoursLeft = () => Math.round(cache.ttl("sess:id") / HOUR_MS);

  await call(new KVCacheStore(), "set", "id", { cookie: {} });
  assert.equal(hoursLeft(), 24);
  await call(store, "set", "id", expiringIn(HOUR_MS));
  assert.equal(hoursLeft(), 1);
  await call(store, "touch", "id", expiringIn(2 * HOUR_MS));
  assert.equal(hoursLeft(), 2);
  await call(store, "touch", "id", { cookie: {} });
  assert.equal(hoursLeft(), 4);
});

test("a session that is only read can still be saved past its first expiry", async (cache, t) => {
  const port = await listen(t, site([], { maxAge: HOUR_MS }));
  const { cookie } = await request(port, "/login?user=ada");

  t.after(() => timekeeper.reset());
  for (const path of ["/who", "/save"]) {
    timekeeper.travel(Date.now() + HOUR_MS * 0.75);
    await request(port, path, cookie);
  }
  assert.equal((await request(port, "/who", cookie)).body, "ada");
});

test("a change to the cookie alone lasts", async (cache, t) => {
  const port = await listen(t, site());
  const { cookie } = await request(port, "/login?user=ada");

  for (const path of ["/remember", "/who"]) await request(port, path, cookie);
  assert.equal(Math.round(cache.ttl(cache.scan().next().value) / HOUR_MS), 1);
});

test("touch keeps the stored data, and works in a full cache", async (cache, t) => {
  const store = new KVCacheStore();

  await call(store, "set", "id", { ...expiringIn(HOUR_MS), user: "newer" });
  await call(store, "touch", "id", { ...expiringIn(2 * HOUR_MS), user: "older" });
  refuseWrites(t);
  await call(store, "touch", "id", { ...expiringIn(3 * HOUR_MS), user: "older" });
  assert.equal((await call(store, "get", "id")).user, "newer");
  assert.equal(Math.round(cache.ttl("sess:id") / HOUR_MS), 3);
});

test("an expired cookie ends its session, and touch revives none", async () => {
  const store = new KVCacheStore();

  for (const method of ["set", "touch"]) {
    await call(store, "set", "id", expiringIn(HOUR_MS));
    await call(store, method, "id", expiringIn(-1));
    await call(store, "touch", "id", expiringIn(HOUR_MS));
    assert.equal(await call(store, "get", "id"), null);
  }
});

test("all, length and clear keep to the prefix", async (cache) => {
  const store = new KVCacheStore({ prefix: "a*:" });

  cache.set("ab:1", "another program's");
  await call(store, "set", "1", { user: "ada" });
  await call(store, "set", "2", { user: "bob" });
  assert.deepEqual(await call(store, "all"), { 1: { user: "ada" }, 2: { user: "bob" } });
  assert.equal(await call(store, "length"), 2);
  await call(store, "clear");
  assert.deepEqual([...cache.scan()], ["ab:1"]);
});

test("errors go to the callback, and a failed save leaves no old session", async (cache) => {
  const store = new KVCacheStore();

  cache.set("sess:id", "not JSON");
  await assert.rejects(call(store, "get", "id"), SyntaxError);
  await assert.rejects(call(store, "set", "id", { number: 1n }), /BigInt/);
  assert.equal(cache.has("sess:id"), false);
});

test("with a full cache the site answers, and drops what it cannot replace", async (cache, t) => {
  const errors = [];
  const port = await listen(t, site(errors));
  const ada = await request(port, "/login?user=ada");
  const bob = await request(port, "/login?user=bob");

  refuseWrites(t);
  assert.equal((await request(port, "/login?user=eve&times=30000", ada.cookie)).body, "welcome");
  await eventually(() => errors.length);
  assert.equal((await request(port, "/who", ada.cookie)).body, "nobody");
  assert.equal((await request(port, "/who", bob.cookie)).body, "bob");
  assert.deepEqual(errors, ["ENOSPC"]);
});
