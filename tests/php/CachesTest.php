<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use KVCache\Cache;
use KVCache\Exception;
use ValueError;

/** Choosing a cache, access to it, local copies, and a cache that is full. */
final class CachesTest extends CacheTestCase
{
    public function testNamedCachesAreApart(): void
    {
        $name = self::newCache();
        $named = new Cache($name);
        $named->store('key', 'named');
        kvcache_store('key', 'default');
        $this->assertSame('named', (new Cache("/dev/kvcache-$name"))->fetch('key'));
        $this->assertSame('default', (new Cache())->fetch('key'));
        $this->assertSame('default', (new Cache('/dev/kvcache'))->fetch('key'));
        $this->assertFalse($named == new Cache());
        $this->assertTrue($named == new Cache($name));
        $named->clearCache();
        $this->assertSame([false, true], [$named->exists('key'), kvcache_exists('key')]);
    }

    public function testAScriptCanNameOnlyACache(): void
    {
        $names = ['', '/dev/null', '../null', '/dev/kvcache-', '/dev/kvcache-a/../null', "a\0b", "/dev/kvcache\0",
            str_repeat('a', 33)];
        foreach ($names as $name) {
            $this->assertThrows(ValueError::class, "a cache's name", fn () => new Cache($name));
        }
        $this->assertThrows(Exception::class, '/dev/kvcache-none: does not exist', fn () => new Cache('none'));
        $this->assertFalse(ini_set('kvcache.device', '/dev/null'));
    }

    public function testTheDefaultComesFromTheSettingOrTheEnvironment(): void
    {
        [$first, $second] = [self::newCache(), self::newCache()];
        $code = 'putenv("KVCACHE_DEVICE=/dev/null"); kvcache_inc("runs");';
        self::output('env', "KVCACHE_DEVICE=/dev/kvcache-$first", 'php', '-dopen_basedir=/tmp', '-r', $code);
        $this->assertSame(1, (new Cache($first))->fetch('runs'));
        $setting = "-dkvcache.device=/dev/kvcache-$second";
        self::output('env', "KVCACHE_DEVICE=/dev/kvcache-$first", 'php', $setting, '-r', $code);
        $this->assertSame(1, (new Cache($second))->fetch('runs'));
    }

    public function testAMissingCacheIsNoMiss(): void
    {
        $code = 'var_export(kvcache_enabled());
            try { kvcache_fetch("a"); } catch (KVCache\Exception $e) { echo $e->getCode(), $e->getMessage(); }';
        $output = self::php($code, 'kvcache.device=/dev/kvcache-none');
        $this->assertStringMatchesFormat('false19/dev/kvcache-none: %s`modprobe kvcache`%s', $output);
    }

    public function testAChildKeepsItsParentsAccess(): void
    {
        $closed = self::newCache();
        $child = new Child(function () use ($closed): void {
            posix_setuid(self::NOBODY);
            kvcache_store('key', 'from the child');
            $this->assertThrows(Exception::class, 'permission denied', fn () => new Cache($closed));
        });
        $child->result();
        $this->assertSame('from the child', kvcache_fetch('key'));
    }

    public function testAReaderNeedsNoWriteAccess(): void
    {
        $name = self::newCache();
        self::output('kvctl', '-d', "/dev/kvcache-$name", 'SET', 'key', 'value');
        chmod("/dev/kvcache-$name", 0644);
        $child = new Child(function () use ($name): array {
            posix_seteuid(self::NOBODY);
            $cache = new Cache($name);
            posix_seteuid(0);
            $this->assertThrows(Exception::class, 'write permission', fn () => $cache->store('key', 1));
            return [$cache->fetch('key'), $cache->entry('other', fn () => 'computed')];
        });
        $this->assertSame(['value', 'computed'], $child->result());
    }

    public function testLocalCopiesSpareTheModuleAndAreNeverStale(): void
    {
        $code = 'kvcache_store("key", ["old"]);
            $before = kvcache_stats()["keyspace_hits"];
            for ($i = 0; $i < 500; $i++) kvcache_fetch("key");
            echo kvcache_stats()["keyspace_hits"] - $before < 500 ? "copied " : "not copied ";
            if (!pcntl_fork()) exit(kvcache_store("key", [kvcache_fetch("key")[0] . " and new"]) ? 0 : 1);
            pcntl_wait($status);
            echo kvcache_fetch("key")[0];';
        $this->assertSame('copied old and new', self::php($code, 'kvcache.copies=1M'));
        $this->assertSame('not copied old and new', self::php($code));
    }

    public function testBadSettingsAreRefused(): void
    {
        $output = self::php('echo ini_get("kvcache.copies");', 'kvcache.copies=100');
        $this->assertStringMatchesFormat("%Akvcache.copies must be 0, or at least 64K%s\n0", $output);
        foreach (['0', '-1', '', '5m', '4294968'] as $seconds) {
            $this->assertFalse(@ini_set('kvcache.lease_time', $seconds));
            $this->assertStringContainsString('whole number of seconds', error_get_last()['message']);
        }
    }

    public function testARefusedWriteLeavesNoOldValue(): void
    {
        $cache = new Cache(self::newCache('maxmemory=2mb'));
        $cache->store(array_fill_keys(['store', 'many', 'cas', 'other', 'add'], 'old'));
        self::fillUp($cache);
        $new = str_repeat('n', 500000);
        $this->assertFalse($cache->store('store', $new));
        $this->assertSame(['many' => -1], $cache->store(['many' => $new]));
        $this->assertFalse($cache->cas('cas', 'old', $new));
        $this->assertFalse($cache->cas('other', 'not its value', $new));
        $this->assertFalse($cache->add('add', $new));
        $this->assertFalse($cache->add('absent', $new));
        $this->assertSame($new, $cache->entry('entry', fn () => $new));
        $this->assertSame($new, $cache->entry('entry', fn () => $new));
        $left = $cache->fetch(['store', 'many', 'cas', 'other', 'add', 'absent', 'entry']);
        $this->assertSame(['other' => 'old', 'add' => 'old'], $left);
    }

    public function testARefusedCounterIsFalse(): void
    {
        $cache = new Cache(self::newCache('maxmemory=2mb'));
        self::fillUp($cache);
        for ($count = 0; $count < 10000 && $cache->inc("counter$count", 1, $success); $count++) {
            continue;
        }
        $this->assertFalse($success);
    }

    public function testAValuePastTheLimitIsRefused(): void
    {
        kvcache_store(['one' => 'old', 'many' => 'old']);
        $value = str_repeat('n', (64 << 20) + 1);
        $this->assertFalse(kvcache_store('one', $value));
        $this->assertSame(['many' => -1], kvcache_store(['many' => $value, 'small' => 1]));
        $this->assertSame(['small' => 1], kvcache_fetch(['one', 'many', 'small']));
    }
}
