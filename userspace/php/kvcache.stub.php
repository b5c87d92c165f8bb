<?php

// SPDX-License-Identifier: MIT
// The extension's declarations, for editors and static analysers. Do not load this file.
// A TTL is in seconds. 0 means no limit, and a negative one has passed already.
// phpcs:disable PSR1.Classes.ClassDeclaration.MultipleClasses

namespace {
    /** Returns the value, or false. For a list of keys, returns those that were found with their values. */
    function kvcache_fetch(array|string $key, &$success = null): mixed
    {
    }

    /**
     * Returns false if the cache has no room, and then the key is gone.
     * For an array of keys and values, returns the keys that failed, each with -1.
     */
    function kvcache_store(array|string $key, mixed $value = null, int $ttl = 0): array|bool
    {
    }

    /** As kvcache_store(), but it fails for a key that exists. */
    function kvcache_add(array|string $key, mixed $value = null, int $ttl = 0): array|bool
    {
    }

    /** For a list of keys, returns those that exist, each with true. */
    function kvcache_exists(array|string $key): array|bool
    {
    }

    /** Returns whether the key existed. For a list of keys, returns a list of those that did not. */
    function kvcache_delete(array|string $key): array|bool
    {
    }

    /**
     * Returns the sum, or false if the value is no integer, the sum overflows or the cache has no room.
     * Only a new counter gets the TTL.
     */
    function kvcache_inc(string $key, int $step = 1, &$success = null, int $ttl = 0): int|false
    {
    }

    /** As kvcache_inc(), but it subtracts. */
    function kvcache_dec(string $key, int $step = 1, &$success = null, int $ttl = 0): int|false
    {
    }

    /** Stores $new if the value is $old. The key keeps its TTL. */
    function kvcache_cas(string $key, mixed $old, mixed $new): bool
    {
    }

    /**
     * Returns the value. If there is none, one caller stores what $callback($key) returns, while the others sleep.
     * In place of sleeping, it calls $wait($stream), which should return once the stream is readable.
     */
    function kvcache_entry(string $key, callable $callback, int $ttl = 0, ?callable $wait = null): mixed
    {
    }

    /** Returns the seconds left, rounded up; 0 if there is no limit; or false if the key is missing. */
    function kvcache_ttl(string $key): int|false
    {
    }

    /** Gives a key a new TTL, and returns whether it exists. */
    function kvcache_expire(string $key, int $ttl): bool
    {
    }

    /** Deletes the key if it has this value. */
    function kvcache_delete_if_equal(string $key, mixed $value): bool
    {
    }

    /** Returns how many keys it deleted. */
    function kvcache_delete_prefix(string $prefix): int
    {
    }

    /** Deletes every key, whichever program stored it. */
    function kvcache_clear_cache(): bool
    {
    }

    /**
     * Looks at about $count keys, and lists those that match the glob.
     * $cursor is null or 0 at the start, and 0 at the end.
     */
    function kvcache_scan(?int &$cursor, ?string $pattern = null, int $count = 1000): array
    {
    }

    /** Returns the cache's statistics by name. */
    function kvcache_stats(): array
    {
    }

    /** Returns whether the default cache can be opened. */
    function kvcache_enabled(): bool
    {
    }
}

namespace KVCache {
    /** Its code is the errno value. */
    class Exception extends \RuntimeException
    {
    }

    /** The call would read, compare or increment a hash, set, sorted set or list. */
    class WrongTypeException extends Exception
    {
    }

    /** One cache. Each method does what the function of that name does on the default cache. */
    final class Cache
    {
        /** @param ?string $name As given to `kvctl create`, or null for the default cache. */
        public function __construct(?string $name = null)
        {
        }

        public function fetch(array|string $key, &$success = null): mixed
        {
        }

        public function store(array|string $key, mixed $value = null, int $ttl = 0): array|bool
        {
        }

        public function add(array|string $key, mixed $value = null, int $ttl = 0): array|bool
        {
        }

        public function exists(array|string $key): array|bool
        {
        }

        public function delete(array|string $key): array|bool
        {
        }

        public function inc(string $key, int $step = 1, &$success = null, int $ttl = 0): int|false
        {
        }

        public function dec(string $key, int $step = 1, &$success = null, int $ttl = 0): int|false
        {
        }

        public function cas(string $key, mixed $old, mixed $new): bool
        {
        }

        public function entry(string $key, callable $callback, int $ttl = 0, ?callable $wait = null): mixed
        {
        }

        public function ttl(string $key): int|false
        {
        }

        public function expire(string $key, int $ttl): bool
        {
        }

        public function deleteIfEqual(string $key, mixed $value): bool
        {
        }

        public function deletePrefix(string $prefix): int
        {
        }

        public function clearCache(): bool
        {
        }

        public function scan(?int &$cursor, ?string $pattern = null, int $count = 1000): array
        {
        }

        public function stats(): array
        {
        }
    }
}
