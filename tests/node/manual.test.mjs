// SPDX-License-Identifier: GPL-2.0-only
// Runs the JavaScript examples of docs/node.md. A line that ends in "// => VALUE" must give that
// value. An example that uses `app` gets an Express application, which must then use the cache.
import assert from "node:assert/strict";
import fs from "node:fs";
import express from "express";
import { Cache } from "kvcache";
import { kvctl, listen, request, test } from "./lib.mjs";

const page = fs.readFileSync("docs/node.md", "utf8");
const examples = Array.from(page.matchAll(/^```js\n(.*?)^```$/gms), ([, code]) => code);
const shop = new Cache(kvctl(...page.match(/kvctl (create .*)/)[1].split(" ")));

process.env.SESSION_SECRET = "secret";
assert.ok(examples.length);

for (const [index, code] of examples.entries()) {
  test(`the example of ${code.match(/"(kvcache.*)"/)[1]}`, async (cache, t) => {
    const file = new URL(`example-${index}.mjs`, import.meta.url);
    const app = globalThis.app = express();

    fs.writeFileSync(file, 'import assert from "node:assert/strict";\n' +
      code.replace(/^(.*); \/\/ => (.*)$/gm, "assert.deepEqual($1, $2);"));
    await import(file);
    if (code.includes("app.use")) {
      app.get("/", (req, res) => {
        if (req.session) req.session.user = "ada";
        res.send("hello");
      });
      assert.equal((await request(await listen(t, app), "/")).body, "hello");
    }
    assert.ok((code.includes("kvcache-shop") ? shop : cache).stats().keys);
  });
}

test("the page names every method", () => {
  for (const name of Object.getOwnPropertyNames(Cache.prototype)) {
    if (name !== "constructor") assert.ok(page.includes(`\`${name.replace(/Buffer$/, "")}(`), name);
  }
});
