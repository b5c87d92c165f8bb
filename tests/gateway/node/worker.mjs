// SPDX-License-Identifier: GPL-2.0-only
// The Node side of Worker in test_libraries.py.
import { createInterface } from "node:readline";

export async function serve(jobs) {
	console.log(JSON.stringify("ready"));
	for await (const line of createInterface({ input: process.stdin })) {
		const [name, ...words] = JSON.parse(line);

		console.log(JSON.stringify(await jobs[name](...words)));
	}
}
