<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use KVCache\Exception;
use KVCache\SimpleCache;
use KVCache\WrongTypeException;
use Psr\SimpleCache\CacheException;

/** Keys that hold a collection. */
final class CollectionsTest extends CacheTestCase
{
    public function testItsBytesCannotBeUsed(): void
    {
        $calls = [
            fn () => kvcache_fetch('h'),
            fn () => kvcache_fetch(['missing', 'h']),
            fn () => kvcache_inc('h'),
            fn () => kvcache_cas('h', 1, 2),
            fn () => kvcache_delete_if_equal('h', 1),
            fn () => kvcache_entry('h', fn () => $this->fail('it computed a value')),
        ];
        self::makeHash('h');
        foreach ($calls as $call) {
            $error = $this->assertThrows(WrongTypeException::class, 'another type', $call);
            $this->assertInstanceOf(Exception::class, $error);
        }
        $this->assertFalse(kvcache_add('h', 1));
        $this->assertHashIsWhole('h');
    }

    public function testItIsAKeyLikeAnyOther(): void
    {
        self::makeHash('h');
        $this->assertTrue(kvcache_exists('h'));
        $this->assertSame(['h'], kvcache_scan($cursor));
        $this->assertTrue(kvcache_expire('h', 500));
        $this->assertTtl(500, kvcache_ttl('h'));
        $this->assertTrue(kvcache_store('h', 'v'));
        $this->assertSame('v', kvcache_fetch('h'));
    }

    public function testOneThatIsMadeDuringAComputationStays(): void
    {
        $this->assertSame('computed', kvcache_entry('h', function (): string {
            self::makeHash('h');
            return 'computed';
        }));
        $this->assertHashIsWhole('h');
    }

    public function testPsr16KeepsOneUntilItIsCleared(): void
    {
        $cache = new SimpleCache('shop');
        self::makeHash('psr16:shop:h');
        self::makeHash('other');
        $this->assertThrows(CacheException::class, 'another type', fn () => $cache->get('h'));
        $this->assertThrows(CacheException::class, 'another type', fn () => $cache->getMultiple(['h']));
        $this->assertHashIsWhole('psr16:shop:h');
        $this->assertTrue($cache->clear());
        $this->assertSame(['other'], kvcache_scan($cursor));
    }
}
