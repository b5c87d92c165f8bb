<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use FFI;
use Fiber;
use KVCache\Cache;
use RuntimeException;
use stdClass;
use Throwable;

/** That calls leave no memory or descriptor behind, whether they succeed or throw. */
final class LeaksTest extends CacheTestCase
{
    private static function mallocBytes(): int
    {
        static $libc;
        $libc ??= FFI::cdef('struct info { size_t fields[10]; }; struct info mallinfo2(void);');
        $info = $libc->mallinfo2();
        return $info->fields[4] + $info->fields[7];    // hblkhd and uordblks
    }

    private static function calls(int $round): array
    {
        [$key, $long, $cycle] = ["key$round", str_repeat('k', 5000), new stdClass()];
        $cycle->self = $cycle;
        return [
            fn () => [kvcache_store($key, $cycle), kvcache_fetch($key, $found), kvcache_fetch('damaged')],
            function () use ($key): void {
                kvcache_fetch($key);
            },
            fn () => [kvcache_store([$key => "v$round", 7 => [$key]]), kvcache_add([$key => 77])],
            fn () => [kvcache_fetch([$key, 7, 7, 'damaged']), kvcache_exists([$key]), kvcache_delete([$key, 88])],
            fn () => [kvcache_entry($key, fn () => [$key]), kvcache_entry($key, 'strlen'), kvcache_ttl($key)],
            fn () => [kvcache_cas($key, [$key], 55), kvcache_inc($key), kvcache_delete_if_equal($key, 56)],
            fn () => [kvcache_scan($cursor), kvcache_stats(), kvcache_delete_prefix($key), new Cache('/dev/kvcache')],
            fn () => new Cache($key),
            fn () => kvcache_fetch([$key, []]),
            fn () => kvcache_store([$key => [$key], $long => 11]),
            fn () => kvcache_store([$key => [$key], 'bad' => [$key, fn () => 1]]),
            fn () => kvcache_cas($key, [$key], fn () => 1),
            fn () => kvcache_delete([$long]),
            fn () => kvcache_fetch([7, 'throws']),
            fn () => kvcache_entry('new', fn () => [$key, fn () => 1]),
            function (): void {
                $holder = new Fiber(fn () => kvcache_entry('new', fn () => Fiber::suspend()));
                $holder->start();
                kvcache_entry('new', 'strlen', wait: fn () => throw new RuntimeException());
            },
        ];
    }

    private static function usageAfterRounds(int $count): array
    {
        for ($round = 0; $round < $count; $round++) {
            foreach (self::calls($round) as $call) {
                try {
                    $call();
                } catch (Throwable) {
                }
            }
        }
        gc_collect_cycles();
        return [memory_get_usage(), self::mallocBytes(), count(scandir('/proc/self/fd'))];
    }

    public function testCallsLeakNothing(): void
    {
        self::output('kvctl', 'SET', 'damaged', "\xffPHP" . 'a:2:{i:0;s:4:"text";');
        kvcache_store('throws', [new Hooked('text')]);
        Hooked::$onWake = fn () => throw new RuntimeException();
        self::usageAfterRounds(20);
        [$php, $malloc, $descriptors] = self::usageAfterRounds(20);
        $after = self::usageAfterRounds(300);
        Hooked::$onWake = null;
        // The smallest leak would be 8 bytes a round.
        $this->assertLessThan(2000, $after[0] - $php);
        $this->assertLessThan(2000, $after[1] - $malloc);
        $this->assertSame($descriptors, $after[2]);
    }

    public function testAHugeValueLeavesNoHugeBuffer(): void
    {
        kvcache_store('key', str_repeat('h', 8 << 20));
        $before = self::mallocBytes();
        $reads = [fn () => kvcache_fetch('key'), fn () => kvcache_fetch(['key'])['key'],
            fn () => kvcache_entry('key', 'trim')];
        foreach ($reads as $read) {
            $this->assertSame(8 << 20, strlen($read()));
            $this->assertLessThan(1 << 20, self::mallocBytes() - $before);
        }
    }
}
