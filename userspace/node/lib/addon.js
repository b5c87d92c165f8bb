// SPDX-License-Identifier: MIT
// Loads the compiled part. addon.d.ts lists its functions.
"use strict";

try {
  module.exports = require(`${__dirname}/../build/kvcache.node`);
} catch (error) {
  if (Object(error).code !== "MODULE_NOT_FOUND") throw error;
  throw Object.assign(new Error("kvcache's addon is not compiled: let the package's install " +
    "script run, with `npm rebuild kvcache`", { cause: error }), { code: "ERR_KVCACHE_NOT_BUILT" });
}
