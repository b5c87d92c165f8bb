<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use DateInterval;
use KVCache\Cache;
use KVCache\SimpleCache;
use Psr\SimpleCache\InvalidArgumentException;

/** What the published suite does not ask of the PSR-16 class. */
final class Psr16Test extends CacheTestCase
{
    public function testClearDeletesOnlyItsNamespace(): void
    {
        [$shop, $shops] = [new SimpleCache('shop'), new SimpleCache('shops')];
        $shop->set('key', 1);
        $shops->set('key', 2);
        kvcache_store('key', 3);
        $shop->clear();
        $this->assertSame([null, 2, 3], [$shop->get('key'), $shops->get('key'), kvcache_fetch('key')]);
        $this->assertThrows(InvalidArgumentException::class, 'A namespace', fn () => new SimpleCache('shop:a'));
    }

    public function testFalseAndNullAreHits(): void
    {
        $cache = new SimpleCache('shop');
        $cache->setMultiple(['false' => false, 'null' => null]);
        $this->assertFalse($cache->get('false', 'default'));
        $values = $cache->getMultiple(['null', 'none', 'false'], 'default');
        $this->assertSame(['null' => null, 'none' => 'default', 'false' => false], $values);
    }

    /** The cache outlasts the code that filled it, whose classes may since have gone or changed. */
    public function testAValueThatCannotBeRestoredIsAMiss(): void
    {
        $cache = new SimpleCache('shop');
        $cache->set('sound', [1]);
        $this->iniSet('unserialize_callback_func', 'strlen');
        foreach (['O:4:"Gone":0:{}', 'a:1:{i:0;O:4:"Gone":0:{}}', 'O:9:"Exception":1:{s:4:"line";a:0:{}}'] as $bytes) {
            self::output('kvctl', 'SET', 'psr16:shop:old', "\xffPHP$bytes");
            $this->assertSame('default', $cache->get('old', 'default'));
            $this->assertSame(['old' => null, 'sound' => [1]], $cache->getMultiple(['old', 'sound']));
        }
        $this->assertSame('strlen', ini_get('unserialize_callback_func'));
    }

    public function testTheDefaultTtl(): void
    {
        $cache = new SimpleCache('shop', defaultTtl: new DateInterval('P1D'));
        $cache->set('a', 1);
        $cache->set('b', 1, 1000);
        $this->assertTtl(86400, kvcache_ttl('psr16:shop:a'));
        $this->assertTtl(1000, kvcache_ttl('psr16:shop:b'));
    }

    public function testTheLongestKey(): void
    {
        $cache = new SimpleCache('shop');
        $key = str_repeat('k', 4096 - strlen('psr16:shop:'));
        $this->assertTrue($cache->set($key, 1));
        $this->assertThrows(InvalidArgumentException::class, 'at most 4085 bytes', fn () => $cache->get("{$key}k"));
    }

    public function testAFullCache(): void
    {
        $cache = new SimpleCache('shop', new Cache(self::newCache('maxmemory=2mb')));
        $cache->setMultiple(['a' => 'old', 'b' => 'old']);
        $this->assertFalse($cache->set('a', str_repeat('n', 3 << 20)));
        $this->assertFalse($cache->setMultiple(['b' => str_repeat('n', 3 << 20), 'c' => 1]));
        $this->assertSame(['a' => null, 'b' => null, 'c' => 1], $cache->getMultiple(['a', 'b', 'c']));
    }

    public function testAMissingCache(): void
    {
        $code = 'require "KVCache/autoload.php";
            try { new KVCache\SimpleCache("a"); } catch (Psr\SimpleCache\CacheException $e) { echo $e->getMessage(); }';
        $this->assertStringContainsString('modprobe kvcache', self::php($code, 'kvcache.device=/dev/kvcache-none'));
    }

    /**
     * Debian has version 1 of the interfaces. Version 2 added parameter types, and 3 return types.
     *
     * @testWith [2]
     *           [3]
     */
    public function testLaterVersionsOfTheInterfaces(int $version): void
    {
        $ttl = 'null|int|\DateInterval $ttl = null';
        $methods = "function get(string \$key, mixed \$default = null): mixed;
            function set(string \$key, mixed \$value, $ttl): bool;
            function delete(string \$key): bool;
            function clear(): bool;
            function getMultiple(iterable \$keys, mixed \$default = null): iterable;
            function setMultiple(iterable \$values, $ttl): bool;
            function deleteMultiple(iterable \$keys): bool;
            function has(string \$key): bool;";
        $code = 'namespace Psr\SimpleCache;
            interface CacheException extends \Throwable {}
            interface InvalidArgumentException extends CacheException {}
            interface CacheInterface {' . ($version === 3 ? $methods : preg_replace('/: \w+;/', ';', $methods)) . '}
            require "KVCache/autoload.php";
            $cache = new \KVCache\SimpleCache("a");
            try { $cache->set("key", "works"); $cache->get(""); }
            catch (InvalidArgumentException) { echo $cache->get("key"); }';
        $this->assertSame('works', self::php($code));
    }
}
