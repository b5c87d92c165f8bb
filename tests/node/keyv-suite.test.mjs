// SPDX-License-Identifier: GPL-2.0-only
// Keyv's published tests of a store. They are written for Vitest, whose start takes too long in an
// emulated guest, so they get node:test and Jest's expect, which has the same matchers.
import assert from "node:assert/strict";
import { test } from "node:test";
import keyvTestSuite, { keyvIteratorTests } from "@keyv/test-suite";
import { expect } from "expect";
import Keyv6 from "keyv";
import Keyv5 from "keyv5";
import { Cache } from "kvcache";
import { KVCacheStore } from "kvcache/keyv";

const cache = new Cache();
const store = () => new KVCacheStore({ cache });

function asVitest(title) {
  const before = [];
  const after = [];

  return {
    beforeEach: (hook) => before.push(hook),
    afterEach: (hook) => after.push(hook),
    it: (name, body) => test(`${title}: ${name}`, async () => {
      expect.setState({ assertionCalls: 0 });
      for (const hook of before) await hook();
      await body({ expect });
      assert.deepEqual(expect.extractExpectedAssertionsErrors(), []);
      for (const hook of after) await hook();
    }),
  };
}

// The tests date from Keyv 5, which gives one boolean for many deletions. With any store, Keyv 6
// gives an array of them.
class Keyv6WithOneAnswer extends Keyv6 {
  async deleteMany(keys) {
    return (await super.deleteMany(keys)).every(Boolean);
  }
}

for (const [title, Keyv] of [["Keyv 5", Keyv5], ["Keyv 6", Keyv6WithOneAnswer]]) {
  const vitest = asVitest(title);

  keyvTestSuite(vitest, Keyv, store);
  keyvIteratorTests(vitest, Keyv, store);
}
