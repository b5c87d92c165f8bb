// SPDX-License-Identifier: MIT
// The functions of src/. A negative number is an errno value, and a TTL of 0 means none.
import type { Bytes, Stats, Versioned } from "../types/index.js";

export type Handle = { readonly opaque: unique symbol };
export type Value = string | Buffer;
type Read<AsBuffer> = AsBuffer extends true ? Buffer : string;

export function defaultDevice(): string;
export function describe(error: number, isFromOpen: boolean): string;
export function open(path: string, readOnly: boolean): Handle | number;
export function close(handle: Handle): number;
export function keepCopies(handle: Handle, bytes: number): number;
export function stats(handle: Handle): Stats | number;

export function get<B extends boolean>(handle: Handle, key: Bytes, asBuffer: B): Read<B> | number;
export function getVersioned<B extends boolean>(handle: Handle, key: Bytes, asBuffer: B):
  Versioned<Read<B>> | number;
export function set(handle: Handle, key: Bytes, value: Bytes, ttlMs: number): number;
export function add(handle: Handle, key: Bytes, value: Bytes, ttlMs: number): number;
export function compareAndSet(handle: Handle, key: Bytes, value: Bytes, ttlMs: number,
  version: bigint): number;
export function has(handle: Handle, key: Bytes): number;
declare function remove(handle: Handle, key: Bytes): number;
export { remove as delete };
export function deleteIfEqual(handle: Handle, key: Bytes, value: Bytes): number;
export function expire(handle: Handle, key: Bytes, ttlMs: number): number;
export function ttl(handle: Handle, key: Bytes): number;
export function increment(handle: Handle, key: Bytes, delta: bigint, ttlMs: number):
  bigint | number;

export function getMany<B extends boolean>(handle: Handle, keys: Bytes[], asBuffer: B):
  (Read<B> | undefined)[] | number;
export function setMany(handle: Handle, keys: Bytes[], values: Bytes[], ttlMs: number): number;
export function deleteMany(handle: Handle, keys: Bytes[]): number;
export function deletePrefix(handle: Handle, prefix: Bytes): number;
export function flush(handle: Handle): number;
export function scan(handle: Handle, pattern: Bytes, cursor: bigint):
  [cursor: bigint, ...keys: Buffer[]] | number;

export function claim(handle: Handle, key: Bytes, asBuffer: boolean, waitId: number,
  leaseMs: number, mark: BigUint64Array): Value | bigint | number;
export function settle(handle: Handle, key: Bytes, value: Bytes, ttlMs: number, token: bigint):
  number;
export function abandon(handle: Handle, key: Bytes, token: bigint): number;
export function nextWait(handle: Handle): number;
export function cancelWait(handle: Handle, waitId: number): number;
export function watch(handle: Handle, onReadable: () => void): number;
export function unwatch(handle: Handle): number;
