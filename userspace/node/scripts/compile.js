// SPDX-License-Identifier: MIT
// Usage: node scripts/compile.js [OUTPUT]
//
// Compiles the addon with libkvcache in it, using CC, CFLAGS, CPPFLAGS and LDFLAGS. node-gyp would
// download headers that are already installed beside Node, and need Python, make and C++ too.
"use strict";

const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const root = path.dirname(__dirname);

function die(message) {
  console.error(`kvcache: ${message}`);
  process.exit(1);
}

function nodeHeaders() {
  const prefixes = [path.resolve(process.execPath, "../.."), process.env.npm_config_nodedir];
  const folders = prefixes.filter(Boolean).map((prefix) => path.join(prefix, "include/node"));

  return folders.find((folder) => fs.existsSync(path.join(folder, "node_api.h"))) ??
    die(`Node's headers are not in ${folders.join(" or ")}: install them (on Debian, ` +
      "libnode-dev), or give npm --nodedir=PREFIX");
}

function sourcesIn(folder) {
  return fs.readdirSync(folder).filter((name) => name.endsWith(".c")).sort()
    .map((name) => path.join(folder, name));
}

const output = path.resolve(process.argv[2] ?? path.join(root, "build/kvcache.node"));
process.chdir(root);
fs.mkdirSync(path.dirname(output), { recursive: true });

// In the source tree the library is next door. A tarball has no build.mk, and its own copy.
const library = fs.existsSync("build.mk") ? "../libkvcache" : "libkvcache";

// A shell splits the variables into words, as it does for make.
const { CC, CFLAGS = "-O2", CPPFLAGS = "", LDFLAGS = "" } = process.env;
const { status } = spawnSync("/bin/sh", [
  "-c", `${CC || "cc"} ${CPPFLAGS} ${CFLAGS} ${LDFLAGS} "$@"`, "sh",
  "-shared", "-fPIC", "-fvisibility=hidden", "-DKVCACHE_BUNDLED", "-D_GNU_SOURCE",
  "-I", library, "-isystem", nodeHeaders(), "-o", output,
  ...sourcesIn("src"), ...sourcesIn(library),
], { stdio: "inherit" });

if (status !== 0) {
  die("the addon did not compile: it needs a C compiler and libc's headers (on Debian, gcc and " +
    "libc6-dev)");
}
