// SPDX-License-Identifier: MIT
// Turns the addon's errno values into exceptions. No message quotes a key or a value, which may be
// a secret, or hold control characters.
"use strict";

const { constants } = require("node:os");
const addon = require("./addon.js");

/** @typedef {new (message: string) => Error} ErrorClass */

/** Node's table lacks EUSERS, which is 87 on all but a few old architectures. */
const errno = { EUSERS: 87, ...constants.errno };
const MISS = -errno.ENOENT;

/** @type {(Class: ErrorClass, code: string, message: string) => Error} */
function coded(Class, code, message) {
  return Object.assign(new Class(message), { code });
}

/** The addon's own errors, which src/addon.h names. */
const CLOSED = -errno.EPIPE;
const SURROGATE = -errno.EILSEQ;
const DETACHED = -errno.ENODATA;

/** @type {Map<number, [ErrorClass, string, string]>} */
const OWN_ERRORS = new Map([
  [CLOSED, [Error, "ERR_KVCACHE_CLOSED", "the cache is closed: open it again with new Cache()"]],
  [SURROGATE, [TypeError, "ERR_INVALID_ARG_VALUE",
    "a string has a lone surrogate, which UTF-8 cannot hold: pass its JSON.stringify(), or bytes"]],
  [DETACHED, [TypeError, "ERR_INVALID_ARG_VALUE",
    "a Uint8Array is detached: copy its bytes before its memory is transferred"]],
]);

const CODES = new Map(Object.entries(errno).map(([code, number]) => [-number, code]));
const RANGE_CODES = ["EFBIG", "ENAMETOOLONG", "EOVERFLOW", "ERANGE"];

/** @type {(error: number) => string} */
const codeOf = (error) => CODES.get(error) ?? `errno ${-error}`;

/** @type {(error: number) => Error} */
function failure(error) {
  const own = OWN_ERRORS.get(error);
  const code = codeOf(error);

  if (own) return coded(...own);
  return coded(RANGE_CODES.includes(code) ? RangeError : Error, code, addon.describe(error, false));
}

/** @type {(error: number, path: string) => Error} */
function openFailure(error, path) {
  if (OWN_ERRORS.has(error)) return failure(error);
  return coded(Error, codeOf(error), `${JSON.stringify(path)}: ${addon.describe(error, true)}`);
}

/** Passes on a count, or throws. @type {(result: number) => number} */
function counted(result) {
  if (result < 0) throw failure(result);
  return result;
}

/** Passes on a result that is no number, or throws. @type {<T>(result: T | number) => T} */
function returned(result) {
  if (typeof result === "number") throw failure(result);
  return result;
}

/** As returned(), but a miss gives undefined. @type {<T>(result: T | number) => T | undefined} */
function found(result) {
  return result === MISS ? undefined : returned(result);
}

/** Whether a write failed because its value does not fit. @type {(error: unknown) => boolean} */
function isLackOfRoom(error) {
  return ["ENOSPC", "ENOMEM", "EFBIG"].includes(Object(error).code);
}

/** Whether a call failed because its key holds a collection. @type {(error: unknown) => boolean} */
function isWrongType(error) {
  return Object(error).code === "EPROTOTYPE";
}

module.exports = {
  CLOSED, MISS, coded, counted, errno, failure, found, isLackOfRoom, isWrongType, openFailure,
  returned,
};
