<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use KVCache\Cache;

/** A real site: FPM with the pools of fpm.conf, whose only session setting is the handler. */
final class FpmTest extends CacheTestCase
{
    private const COUNT = 'session_start(); $n = $_SESSION["n"] ?? 0; usleep(10000); echo $_SESSION["n"] = $n + 1;';
    private const AWAIT_GO = 'while (!kvcache_exists("go")) usleep(5000);';

    /** @var resource */
    private static $fpm;

    public static function setUpBeforeClass(): void
    {
        self::output('kvctl', 'create', 'private');
        chmod('/dev/kvcache', 0666);
        chown('/dev/kvcache-private', self::NOBODY);
        self::$fpm = proc_open(['php-fpm8.2', '--nodaemonize', '--fpm-config', __DIR__ . '/fpm.conf'], [], $pipes);
        self::eventually(fn () => count(glob('/tmp/pool-*')) === 4);
    }

    public static function tearDownAfterClass(): void
    {
        proc_terminate(self::$fpm);
        proc_close(self::$fpm);
    }

    private static function start(string $pool, string $code, string $sessionId = ''): Request
    {
        return new Request("/tmp/pool-$pool", $code, $sessionId);
    }

    private static function get(string $pool, string $code, string $sessionId = ''): ?string
    {
        return self::start($pool, $code, $sessionId)->body();
    }

    /** Starts a request, and returns once its worker sleeps for a lease. */
    private static function waiter(string $pool, string $code, string $sessionId = ''): Request
    {
        $key = uniqid('pid');
        $request = self::start($pool, "kvcache_store('$key', getmypid()); $code", $sessionId);
        self::await($key);
        self::awaitSleep(kvcache_fetch($key));
        return $request;
    }

    public function testPoolsAndTheCommandLineShareTheCache(): void
    {
        kvcache_store('list', ['cli']);
        $code = 'kvcache_store("list", [...kvcache_fetch("list"), posix_getuid()]);';
        $this->assertSame(['', ''], [self::get('first', $code), self::get('second', $code)]);
        $this->assertSame(['cli', self::NOBODY, 1000], kvcache_fetch('list'));
    }

    public function testAPoolCanHaveACacheOfItsOwn(): void
    {
        $this->assertSame('1', self::get('private', 'kvcache_store("key", 1);' . self::COUNT, 'id'));
        $this->assertSame(2, (new Cache('private'))->stats()['keys']);
        $this->assertSame(0, kvcache_stats()['keys']);
        $this->assertStringContainsString('permission denied', self::get('second', 'new KVCache\Cache("private");'));
    }

    public function testAUserIniCannotChooseTheDevice(): void
    {
        file_put_contents('/tmp/.user.ini', "kvcache.device=/dev/null\nkvcache.lease_time=7\n");
        $page = self::get('first', 'echo ini_get("kvcache.device"), ini_get("kvcache.lease_time");');
        unlink('/tmp/.user.ini');
        $this->assertSame('7', $page);
    }

    public function testRequestsOnOneSessionLoseNoUpdate(): void
    {
        $id = self::get('first', 'session_start(); echo session_id();');
        $requests = array_map(fn (int $n) => self::start($n % 2 ? 'first' : 'second', self::COUNT, $id), range(1, 30));
        $this->assertEqualsCanonicalizing(range(1, 30), array_map(fn ($request) => (int) $request->body(), $requests));
    }

    public function testAKilledWorkerGivesUpItsSession(): void
    {
        self::get('first', self::COUNT, 'id');
        $code = 'session_start(); $_SESSION["n"] = 100; kvcache_store("holder", getmypid()); sleep(600);';
        $holder = self::start('first', $code, 'id');
        self::await('holder');
        $waiter = self::waiter('second', self::COUNT, 'id');
        posix_kill(kvcache_fetch('holder'), SIGKILL);
        $this->assertNull($holder->body());
        $this->assertSame('2', $waiter->body());
        $this->assertSame('3', self::get('first', self::COUNT, 'id'));
    }

    public function testOneWorkerComputesForAll(): void
    {
        $code = 'echo kvcache_entry("key", function () { kvcache_inc("fills");' . self::AWAIT_GO . 'return "page"; });';
        $requests = [self::start('first', $code)];
        self::await('fills');
        array_push($requests, ...array_map(fn ($pool) => self::waiter($pool, $code), ['first', 'second', 'second']));
        kvcache_store('go', true);
        $this->assertSame(array_fill(0, 4, 'page'), array_map(fn ($request) => $request->body(), $requests));
        $this->assertSame(1, kvcache_fetch('fills'));
    }

    /** @dataProvider endings */
    public function testAWorkerThatLivesOnGivesUpItsLeases(string $ending, string $message): void
    {
        $pid = self::get('single', 'echo getmypid();');
        $page = self::get('single', "session_start(); kvcache_entry('key', function () { $ending });", 'id');
        $this->assertStringContainsString($message, $page);
        $code = 'foreach (["key", "fiber"] as $key) echo kvcache_entry($key, fn () => " free", wait: fn () => exit);';
        $this->assertSame('1 free free', self::get('first', self::COUNT . $code, 'id'));
        $this->assertSame($pid, self::get('single', 'echo getmypid();'));
    }

    public static function endings(): array
    {
        $outOfMemory = 'ini_set("memory_limit", "8M"); str_repeat("x", 1 << 30);';
        return [
            'exception' => ['throw new Exception("thrown");', 'thrown'],
            'exit' => ['exit("exited");', 'exited'],
            'memory limit' => [$outOfMemory, 'Allowed memory size'],
            'time limit' => ['set_time_limit(1); for (;;);', 'Maximum execution time'],
            'fatal error beside a suspended fiber' => [
                '$fiber = new Fiber(fn () => kvcache_entry("fiber", fn () => Fiber::suspend())); $fiber->start();'
                . $outOfMemory,
                'Allowed memory size',
            ],
            'fatal error before a shutdown function' => [
                'register_shutdown_function(fn () => print(kvcache_entry("key", fn () => "asked again", -1)));'
                . $outOfMemory,
                'asked again',
            ],
        ];
    }

    public function testAWorkerKeepsOneHandleAndNoHugeBuffer(): void
    {
        kvcache_store('huge', str_repeat('h', 10 << 20));
        $pid = self::get('single', 'kvcache_fetch("a"); echo getmypid();');
        $dataKib = fn () => (int) explode('VmData:', file_get_contents("/proc/$pid/status"))[1];
        $before = $dataKib();
        $page = self::get('single', 'ini_set("memory_limit", "8M"); (new KVCache\Cache())->fetch("huge");');
        $this->assertStringContainsString('Allowed memory size', $page);
        $this->assertSame('1', self::get('single', 'echo (int) kvcache_exists("huge");'));
        $this->assertLessThan(8 << 10, $dataKib() - $before);
        $handles = array_filter(glob("/proc/$pid/fd/*"), fn (string $link) => @readlink($link) === '/dev/kvcache');
        $this->assertCount(1, $handles);
    }
}
