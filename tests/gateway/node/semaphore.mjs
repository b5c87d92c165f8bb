// SPDX-License-Identifier: GPL-2.0-only
// Usage: node semaphore.mjs URL
import Redis from "ioredis";
import { Semaphore } from "redis-semaphore";
import { serve } from "./worker.mjs";

const client = new Redis(process.argv[2]);
const held = [];

function acquire(calls, limit, seconds) {
	const options = { lockTimeout: seconds * 1000, acquireAttemptsLimit: 1 };

	return Promise.all(Array.from({ length: calls }, async () => {
		const semaphore = new Semaphore(client, "slots", limit, options);
		const won = await semaphore.tryAcquire();

		if (won)
			held.push(semaphore);
		return won;
	}));
}

async function release() {
	return [(await Promise.all(held.splice(0).map((semaphore) => semaphore.release()))).length];
}

await serve({ acquire, release });
