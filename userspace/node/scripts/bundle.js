// SPDX-License-Identifier: MIT
// Usage: node scripts/bundle.js [--remove]
//
// A tarball needs files from the rest of the source tree, and `npm pack` follows no links. So this
// copies them in beforehand, and removes them afterwards.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

process.chdir(path.dirname(__dirname));
// In an unpacked tarball, which has no build.mk, the copies are all that there is.
if (!fs.existsSync("build.mk")) process.exit();

fs.rmSync("libkvcache", { recursive: true, force: true });
fs.rmSync("LICENSE", { force: true });

if (process.argv[2] !== "--remove") {
  const sources = fs.readdirSync("../libkvcache").filter((name) => /\.[ch]$/.test(name));

  fs.mkdirSync("libkvcache/linux", { recursive: true });
  for (const name of [...sources, "linux/kvcache.h"]) {
    fs.copyFileSync(`../libkvcache/${name}`, `libkvcache/${name}`);
  }
  fs.copyFileSync("../../LICENSES/MIT.txt", "LICENSE");
}
