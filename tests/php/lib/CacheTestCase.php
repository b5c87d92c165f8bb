<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use Closure;
use KVCache\Cache;
use PHPUnit\Framework\TestCase;
use Throwable;

/** A test that starts with an empty default cache. */
abstract class CacheTestCase extends TestCase
{
    protected const NOBODY = 65534;

    protected function setUp(): void
    {
        kvcache_clear_cache();
    }

    /** Runs a program, which must succeed, and returns all that it printed. */
    protected static function output(string ...$command): string
    {
        $process = proc_open($command, [1 => ['pipe', 'w'], 2 => ['redirect', 1]], $pipes);
        $output = stream_get_contents($pipes[1]);
        self::assertSame(0, proc_close($process), $output);
        return $output;
    }

    /** Runs code in a new PHP, and returns all that it printed. */
    protected static function php(string $code, string ...$settings): string
    {
        return self::output('php', ...[...preg_filter('/^/', '-d', $settings), '-r', $code]);
    }

    /** Makes a named cache, and returns its name. */
    protected static function newCache(string ...$settings): string
    {
        $name = uniqid('test');
        self::output('kvctl', 'create', $name, ...$settings);
        return $name;
    }

    protected static function makeHash(string $key): void
    {
        self::output('kvctl', 'HSET', $key, 'field', '1');
    }

    protected static function assertHashIsWhole(string $key): void
    {
        self::assertSame("1\n", self::output('kvctl', 'HGET', $key, 'field'));
    }

    /** Stores values until the cache takes no more, of any size. */
    protected static function fillUp(Cache $cache): void
    {
        for ($bytes = 1 << 14, $count = 0; $bytes; $bytes >>= 1) {
            while ($cache->add('filler' . $count++, str_repeat('x', $bytes))) {
                continue;
            }
        }
    }

    protected static function eventually(Closure $condition): void
    {
        for ($deadline = time() + 30; !$condition(); usleep(5000)) {
            time() < $deadline || self::fail('the condition never held');
        }
    }

    /** Waits until another process has stored the key. */
    protected static function await(string $key): void
    {
        self::eventually(fn () => kvcache_exists($key));
    }

    /** Waits until a process sleeps for a lease: in the lease's own call, or on a wait queue. */
    protected static function awaitSleep(int $pid): void
    {
        $sleeps = '/kvc_waitlist_sleep|do_sys_poll|do_select/';
        self::eventually(fn () => preg_match($sleeps, file_get_contents("/proc/$pid/stack")));
    }

    protected static function assertThrows(string $class, string $message, Closure $function): Throwable
    {
        try {
            $function();
        } catch (Throwable $error) {
            self::assertInstanceOf($class, $error, (string) $error);
            self::assertStringContainsString($message, $error->getMessage());
            return $error;
        }
        self::fail("no $class was thrown");
    }

    protected static function assertTtl(int $seconds, int|false $left): void
    {
        self::assertIsInt($left);
        self::assertLessThanOrEqual($seconds, $left);
        self::assertGreaterThan($seconds - 60, $left);
    }
}
