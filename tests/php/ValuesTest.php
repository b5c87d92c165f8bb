<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use ArrayObject;
use RuntimeException;
use stdClass;
use TypeError;

/** How values are stored, and what happens to those that PHP did not store. */
final class ValuesTest extends CacheTestCase
{
    protected function tearDown(): void
    {
        Hooked::$onSleep = Hooked::$onWake = null;
    }

    private static function values(): array
    {
        $cycle = new stdClass();
        $cycle->self = $cycle;
        return [
            null, false, true, 0, -1, 123, PHP_INT_MAX, PHP_INT_MIN, 0.0, -0.0, 1.0, 0.1 + 0.2, INF, NAN,
            '', '-', '0', '-0', '123', '007', '+1', '1 ', '1.5', "1\0", (string) PHP_INT_MAX, (string) PHP_INT_MIN,
            '9223372036854775808', '-9223372036854775809', '18446744073709551617', 'i:5;', 'b:0;', "\xff",
            "\xffPHP", "\xffPHPi:5;", implode(array_map('chr', range(0, 255))), str_repeat('a', 4095),
            str_repeat('b', 4096), str_repeat('c', 1500000), [], [1, '1', [null]], new ArrayObject([1]), $cycle,
        ];
    }

    public function testEachValueKeepsItsType(): void
    {
        foreach (self::values() as $value) {
            $this->assertTrue(kvcache_store('key', $value));
            $this->assertSame(serialize($value), serialize(kvcache_fetch('key', $found)));
            $this->assertTrue($found);
        }
    }

    public function testEachValueKeepsItsTypeAmongMany(): void
    {
        $values = self::values();
        $this->assertSame([], kvcache_store($values));
        $this->assertSame(serialize($values), serialize(kvcache_fetch(array_keys($values))));
    }

    public function testEachValueCanBeComputedAndSwapped(): void
    {
        foreach (self::values() as $index => $value) {
            kvcache_entry("key$index", fn () => $value);
            $this->assertSame(serialize($value), serialize(kvcache_entry("key$index", fn () => 'again')));
            $this->assertTrue(kvcache_cas("key$index", kvcache_fetch("key$index"), [$value]));
            $this->assertTrue(kvcache_delete_if_equal("key$index", [$value]));
        }
    }

    public function testOtherProgramsShareStringsAndIntegers(): void
    {
        kvcache_store(['text' => 'héllo', 'count' => 41]);
        $this->assertSame("héllo\n", self::output('kvctl', 'GET', 'text'));
        $this->assertSame("42\n", self::output('kvctl', 'INCR', 'count'));
        self::output('kvctl', 'SET', 'text', 'O:8:"stdClass":0:{}');
        $this->assertSame(['text' => 'O:8:"stdClass":0:{}', 'count' => 42], kvcache_fetch(['text', 'count']));
    }

    public function testADamagedValueIsAMiss(): void
    {
        $damaged = ['', 'x', 'i:5', 'i:5;more', 's:99999999999:"a";', 'a:2000000000:{', 'a:1:{i:0;R:9;}', 'r:1;',
            'O:8:"stdClass":2:{s:1:"a";r:1;'];
        foreach ($damaged as $bytes) {
            self::output('kvctl', 'SET', 'key', "\xffPHP$bytes");
            $this->assertFalse(@kvcache_fetch('key', $found), $bytes);
            $this->assertFalse($found);
            $this->assertSame([], @kvcache_fetch(['key']));
            $this->assertSame('new', @kvcache_entry('key', fn () => 'new'));
            $this->assertSame('new', kvcache_fetch('key'));
        }
    }

    public function testAValueThatCannotBeStoredChangesNothing(): void
    {
        kvcache_store('key', 'old');
        $this->assertThrows(TypeError::class, 'resource', fn () => kvcache_store('key', STDIN));
        $this->assertThrows(\Exception::class, 'Closure', fn () => kvcache_store(['key' => 1, 'b' => fn () => 1]));
        $this->assertThrows(\Exception::class, 'Closure', fn () => kvcache_cas('key', 'old', fn () => 1));
        $this->assertSame('old', kvcache_fetch('key'));
    }

    public function testAnExceptionFromUnserializingIsPassedOn(): void
    {
        kvcache_store('key', [new Hooked()]);
        Hooked::$onWake = fn () => throw new RuntimeException('no');
        $this->assertThrows(RuntimeException::class, 'no', fn () => kvcache_fetch('key'));
        $this->assertThrows(RuntimeException::class, 'no', fn () => kvcache_fetch(['key']));
        $this->assertThrows(RuntimeException::class, 'no', fn () => kvcache_entry('key', fn () => 1));
        $this->assertTrue(kvcache_exists('key'));
    }

    public function testHooksMayUseTheCache(): void
    {
        kvcache_store(['short' => [str_repeat('s', 300)], 'long' => str_repeat('l', 1500000)]);
        Hooked::$onSleep = fn () => kvcache_store('inner', [new stdClass()]);
        Hooked::$onWake = fn () => [kvcache_fetch('short'), kvcache_fetch('long')];
        $values = ['a' => [new Hooked('first'), new Hooked('second')], 'b' => 'after'];
        kvcache_store($values);
        $this->assertEquals($values, kvcache_fetch(['a', 'b']));
        $this->assertEquals([new stdClass()], kvcache_fetch('inner'));
    }

    public function testAHookMayOverwriteTheValueThatIsBeingStored(): void
    {
        $value = [new Hooked(), str_repeat('a', 300)];
        Hooked::$onSleep = function () use (&$value): void {
            $value = null;
            $value = [null, str_repeat('b', 300)];
        };
        kvcache_store(['key' => &$value]);
        $this->assertSame(str_repeat('a', 300), kvcache_fetch('key')[1]);
    }

    /** An autoloader runs while the bytes are still being parsed. */
    public function testAnAutoloaderMayUseTheCache(): void
    {
        kvcache_store('other', str_repeat('o', 300));
        self::output('kvctl', 'SET', 'key', "\xffPHP" . 'a:2:{i:0;O:6:"Latest":0:{}i:1;s:4:"tail";}');
        $load = fn () => kvcache_fetch('other') && eval('class Latest {}');
        spl_autoload_register($load);
        $value = kvcache_fetch('key');
        spl_autoload_unregister($load);
        $this->assertEquals([new \Latest(), 'tail'], $value);
    }

    public function testACallInsideSerializeKeepsItsObjectsApart(): void
    {
        $code = '$shared = new stdClass();
            class Legacy implements Serializable {
                function serialize() { kvcache_store("inner", [$GLOBALS["shared"]]); return ""; }
                function unserialize($data) {}
            }
            serialize([$shared, new Legacy()]);
            echo json_encode(kvcache_fetch("inner"));';
        $this->assertSame('[{}]', self::php($code, 'error_reporting=' . (E_ALL & ~E_DEPRECATED)));
    }
}
