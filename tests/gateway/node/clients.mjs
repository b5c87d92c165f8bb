// SPDX-License-Identifier: GPL-2.0-only
// Usage: node clients.mjs node-redis|ioredis URL
import assert from "node:assert/strict";
import Redis from "ioredis";
import { createClient } from "redis";

async function nodeRedis(url) {
	const client = await createClient({ url, RESP: 3 }).connect();
	const found = new Set();

	assert.equal(await client.set("a", "1", { expiration: { type: "EX", value: 1000 } }), "OK");
	assert.deepEqual(await client.multi().incr("a").get("a").exec(), [2, "2"]);
	assert.deepEqual(await client.mGet(["a", "b"]), ["2", null]);
	await Promise.all([...Array(500).keys()].map((i) => client.set(`n:${i}`, "x")));
	for await (const keys of client.scanIterator({ MATCH: "n:*", TYPE: "string", COUNT: 100 }))
		keys.forEach((key) => found.add(key));
	assert.equal(await client.unlink([...found]), 500);
	assert.equal(await client.hSet("h", { f: "v", g: "w" }), 2);
	assert.deepEqual({ ...await client.hGetAll("h") }, { f: "v", g: "w" });
	assert.equal(await client.zAdd("z", { score: 0.1, value: "m" }), 1);
	assert.deepEqual(await client.zRangeWithScores("z", 0, -1), [{ score: 0.1, value: "m" }]);
	await client.close();
}

async function ioredis(url) {
	const client = new Redis(url);

	assert.equal(await client.set("a", "1", "PX", 1000000), "OK");
	assert.deepEqual(await client.pipeline().get("a").get("b").exec(), [[null, "1"], [null, null]]);
	await client.watch("a");
	await client.incr("a");
	assert.equal(await client.multi().del("a").exec(), null);
	assert.deepEqual(await client.multi().getBuffer("a").exec(), [[null, Buffer.from("2")]]);
	assert.deepEqual((await client.scanStream().toArray()).flat(), ["a"]);
	assert.equal(await client.quit(), "OK");
}

await { "node-redis": nodeRedis, ioredis }[process.argv[2]](process.argv[3]);
