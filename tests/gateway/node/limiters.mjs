// SPDX-License-Identifier: GPL-2.0-only
// Usage: node limiters.mjs express-rate-limit|rate-limiter-flexible URL
//
// A Worker of test_libraries.py. It starts a web server with a rate limit, and sends it requests.
import { once } from "node:events";
import express from "express";
import { rateLimit } from "express-rate-limit";
import Redis from "ioredis";
import { RedisStore } from "rate-limit-redis";
import { RateLimiterRedis, RateLimiterRes } from "rate-limiter-flexible";
import { createClient } from "redis";
import { serve } from "./worker.mjs";

const [library, url] = process.argv.slice(2);

async function expressRateLimit() {
	const client = await createClient({ url }).connect();
	const store = new RedisStore({ sendCommand: (...words) => client.sendCommand(words) });

	return (limit, seconds) => rateLimit({ store, limit, windowMs: seconds * 1000 });
}

async function rateLimiterFlexible() {
	const storeClient = new Redis(url);

	await once(storeClient, "ready");
	return (points, duration) => {
		const limiter = new RateLimiterRedis({ storeClient, points, duration });

		return (request, response, next) => {
			const tell = (result) => response.set("X-RateLimit-Remaining", result.remainingPoints);

			limiter.consume(request.ip).then(
				(result) => { tell(result); next(); },
				(why) => why instanceof RateLimiterRes ? tell(why).sendStatus(429) : next(why));
		};
	};
}

const middleware = await {
	"express-rate-limit": expressRateLimit,
	"rate-limiter-flexible": rateLimiterFlexible,
}[library]();

async function request(calls, limit, seconds) {
	const server = express().use(middleware(limit, seconds))
		.get("/", (_, response) => response.send("hello")).listen(0, "127.0.0.1");

	await once(server, "listening");
	return Promise.all(Array.from({ length: calls }, async () => {
		const { status, headers } = await fetch(`http://127.0.0.1:${server.address().port}/`);

		return [status, Number.parseInt(headers.get("X-RateLimit-Remaining"))];
	}));
}

await serve({ request });
