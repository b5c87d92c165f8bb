<?php

// SPDX-License-Identifier: MIT

declare(strict_types=1);

namespace KVCache;

use DateInterval;
use DateTimeImmutable;
use Psr\SimpleCache\CacheInterface;
use Throwable;
use UnexpectedValueException;

/**
 * PSR-16 on a part of a cache: the keys that start with "psr16:NAMESPACE:". A namespace has no
 * colon, so clear() cannot reach another one, or the sessions.
 *
 * The methods have return types but no parameter types, which fits psr/simple-cache 1, 2 and 3.
 */
final class SimpleCache implements CacheInterface
{
    private const RESERVED = '{}()/\\@:';
    private const KEY_MAX_BYTES = 4096;

    private readonly Cache $cache;
    private string $prefix = 'psr16:';

    /**
     * @param string $namespace Tells this application's keys from others on the host.
     * @param ?Cache $cache Null for the default cache.
     * @param null|int|DateInterval $defaultTtl For a write that gives none. Null for no limit.
     */
    public function __construct(
        string $namespace,
        ?Cache $cache = null,
        private readonly null|int|DateInterval $defaultTtl = null,
    ) {
        $this->prefix = $this->fullKey($namespace, 'namespace') . ':';
        try {
            $this->cache = $cache ?? new Cache();
        } catch (Exception $error) {
            throw new SimpleCacheException($error);
        }
    }

    public function get($key, $default = null): mixed
    {
        $value = $this->fetch($this->fullKey($key), $found);
        return $found ? $value : $default;
    }

    public function set($key, $value, $ttl = null): bool
    {
        return $this->call('store', $this->fullKey($key), $value, $this->seconds($ttl));
    }

    public function delete($key): bool
    {
        $this->call('delete', $this->fullKey($key));
        return true;
    }

    public function clear(): bool
    {
        $this->call('deletePrefix', $this->prefix);
        return true;
    }

    public function has($key): bool
    {
        return $this->call('exists', $this->fullKey($key));
    }

    public function getMultiple($keys, $default = null): iterable
    {
        $fullKeys = $this->fullKeys($keys);
        $found = $this->fetch($fullKeys, $allRestored);
        $result = [];
        foreach ($fullKeys as $key => $fullKey) {
            $result[$key] = match (true) {
                !$allRestored => $this->get((string) $key, $default),
                array_key_exists($fullKey, $found) => $found[$fullKey],
                default => $default,
            };
        }
        return $result;
    }

    public function setMultiple($values, $ttl = null): bool
    {
        $byFullKey = [];
        foreach (self::iterable($values) as $key => $value) {
            // An array turns a key such as "5" into an integer.
            $byFullKey[$this->fullKey(is_int($key) ? (string) $key : $key)] = $value;
        }
        return $this->call('store', $byFullKey, null, $this->seconds($ttl)) === [];
    }

    public function deleteMultiple($keys): bool
    {
        $this->call('delete', $this->fullKeys($keys));
        return true;
    }

    /** @internal PHP calls this in place of making a __PHP_Incomplete_Class. */
    public static function refuseMissingClass(string $class): never
    {
        throw new UnexpectedValueException("The class $class no longer exists");
    }

    /**
     * PSR-16 wants a miss for a value that cannot be given back as it was stored, as when its class
     * has since been removed or changed. One such value makes $success false for a whole list.
     */
    private function fetch(string|array $fullKey, ?bool &$success): mixed
    {
        $previous = ini_set('unserialize_callback_func', self::class . '::refuseMissingClass');
        try {
            return $this->cache->fetch($fullKey, $success);
        } catch (Exception $error) {
            throw new SimpleCacheException($error);
        } catch (Throwable) {
            return $success = false;
        } finally {
            ini_set('unserialize_callback_func', $previous);
        }
    }

    private function call(string $method, mixed ...$arguments): mixed
    {
        try {
            return $this->cache->$method(...$arguments);
        } catch (Exception $error) {
            throw new SimpleCacheException($error);
        }
    }

    private function fullKey(mixed $key, string $noun = 'key'): string
    {
        if (!is_string($key)) {
            throw new SimpleCacheArgumentException("A $noun must be a string, " . get_debug_type($key) . ' given');
        }
        if ($key === '' || strpbrk($key, self::RESERVED) !== false) {
            throw new SimpleCacheArgumentException("A $noun must not be empty, or have any of " . self::RESERVED);
        }
        $room = self::KEY_MAX_BYTES - strlen($this->prefix);
        if (strlen($key) > $room) {
            throw new SimpleCacheArgumentException("A $noun may have at most $room bytes: use a hash of it");
        }
        return $this->prefix . $key;
    }

    /** @return array<string> By the caller's keys. */
    private function fullKeys(mixed $keys): array
    {
        $fullKeys = [];
        foreach (self::iterable($keys) as $key) {
            $fullKey = $this->fullKey($key);
            $fullKeys[$key] = $fullKey;
        }
        return $fullKeys;
    }

    private static function iterable(mixed $list): iterable
    {
        return is_iterable($list) ? $list : throw new SimpleCacheArgumentException(
            'A list must be an array or a Traversable, ' . get_debug_type($list) . ' given',
        );
    }

    /** A TTL of 0 deletes a key in PSR-16, but to the extension it means no limit. */
    private function seconds(mixed $ttl): int
    {
        $ttl ??= $this->defaultTtl;
        if ($ttl instanceof DateInterval) {
            $now = new DateTimeImmutable('@' . time());
            $ttl = $now->add($ttl)->getTimestamp() - $now->getTimestamp();
        }
        return match (true) {
            $ttl === null => 0,
            is_int($ttl) => $ttl > 0 ? $ttl : -1,
            default => throw new SimpleCacheArgumentException(
                'A TTL must be null, an integer or a DateInterval, ' . get_debug_type($ttl) . ' given',
            ),
        };
    }
}
