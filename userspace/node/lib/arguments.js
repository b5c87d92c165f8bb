// SPDX-License-Identifier: MIT
// Checks of arguments. Each throws, or returns its argument in the form that the addon takes.
"use strict";

const { isUint8Array } = require("node:util").types;
const { coded } = require("./errors.js");

/** @import { Bytes } from "../types/index.js" */

/** @type {(name: string, wanted: string, value: unknown) => Error} */
function wrongType(name, wanted, value) {
  return coded(TypeError, "ERR_INVALID_ARG_TYPE",
    `${name} must be ${wanted}, not ${value === null ? "null" : typeof value}`);
}

/** @type {(name: string, wanted: string, value: number | bigint) => Error} */
function outOfRange(name, wanted, value) {
  return coded(RangeError, "ERR_OUT_OF_RANGE", `${name} must be ${wanted}, not ${value}`);
}

/** @type {(message: string) => Error} */
function wrongValue(message) {
  return coded(TypeError, "ERR_INVALID_ARG_VALUE", message);
}

/** @type {(name: string, value: unknown) => Bytes} */
function bytes(name, value) {
  if (typeof value === "string" || isUint8Array(value)) return value;
  throw wrongType(name, "a string or a Uint8Array", value);
}

/** @type {(name: string, value: unknown) => string} */
function string(name, value) {
  if (typeof value === "string") return value;
  throw wrongType(name, "a string", value);
}

/**
 * Copies an iterable, so that its getters have all run before the addon sees it.
 * @type {(name: string, value: unknown) => unknown[]}
 */
function list(name, value) {
  if (typeof value !== "object" || !value || !(Symbol.iterator in value) || isUint8Array(value)) {
    throw wrongType(name, "an array or another iterable", value);
  }
  return [.../** @type {Iterable<unknown>} */ (value)];
}

/** @type {(value: unknown) => Bytes[]} */
function keys(value) {
  return list("keys", value).map((key) => bytes("each key", key));
}

/** Rounds up, since 0 means "none" to the addon. @type {(ms: unknown, name?: string) => number} */
function ttl(ms, name = "ttlMs") {
  if (ms === undefined || ms === Infinity) return 0;
  if (typeof ms !== "number") throw wrongType(name, "a number", ms);
  if (ms > 0 && ms <= Number.MAX_SAFE_INTEGER) return Math.ceil(ms);
  throw outOfRange(name, "above 0 and below 2^53, or Infinity for no expiry", ms);
}

/** @type {(name: string, value: unknown, min: number, max: number) => number} */
function integer(name, value, min, max) {
  if (typeof value !== "number") throw wrongType(name, "a number", value);
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw outOfRange(name, `an integer from ${min} to ${max}`, value);
}

/** @type {(value: unknown) => bigint} */
function delta(value) {
  if (typeof value !== "bigint") {
    return BigInt(integer("delta", value, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER));
  }
  if (BigInt.asIntN(64, value) === value) return value;
  throw outOfRange("delta", "a signed 64-bit integer", value);
}

/** @type {(value: unknown) => bigint} */
function version(value) {
  const wanted = "a bigint from getVersioned(), or 0n for a missing key";

  if (typeof value !== "bigint") throw wrongType("version", wanted, value);
  if (BigInt.asUintN(64, value) === value) return value;
  throw outOfRange("version", wanted, value);
}

/**
 * Refuses unknown names, so that a misspelt option does not pass unnoticed.
 * @type {<T extends object>(value: T, names: (keyof T)[]) => T}
 */
function options(value, names) {
  if (typeof value !== "object" || !value) throw wrongType("options", "an object", value);
  for (const name of Object.keys(value)) {
    if (!names.some((known) => known === name)) {
      throw wrongValue(`no option is named ${JSON.stringify(name)}: use ${names.join(", ")}`);
    }
  }
  return value;
}

module.exports = {
  bytes, delta, integer, keys, list, options, string, ttl, version, wrongType, wrongValue,
};
