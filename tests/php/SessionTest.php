<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use Closure;
use KVCache\Cache;
use SessionHandler;

/** The session handler. A forked process stands for each request; FpmTest has real ones. */
final class SessionTest extends CacheTestCase
{
    private static function keyOf(string $id): string
    {
        return 'php-session:' . hash('sha256', $id);
    }

    /** Starts a request, which passes session_start()'s result to $body and then closes the session. */
    private static function request(Closure $body, array $options = [], string $id = 'id'): Child
    {
        return new Child(function () use ($body, $options, $id): mixed {
            ini_set('session.save_handler', 'kvcache');
            session_id($id);
            $result = $body(session_start($options));
            session_write_close();
            return $result;
        });
    }

    /** Runs a request that must give no warning. */
    private static function serve(Closure $body, array $options = [], string $id = 'id'): mixed
    {
        $request = self::request($body, $options, $id);
        $result = $request->result();
        self::assertSame([], $request->warnings);
        return $result;
    }

    private static function data(array $options = [], string $id = 'id'): array
    {
        return self::serve(fn () => $_SESSION, $options, $id);
    }

    /** Starts a request that keeps the session until "go" is stored, and then writes to it. */
    private static function holder(array $options = []): Child
    {
        $request = self::request(function (): void {
            kvcache_store('holding', true);
            self::await('go');
            $_SESSION['by'] = 'holder';
        }, $options);
        self::await('holding');
        return $request;
    }

    public function testDataLastForTheLifetime(): void
    {
        self::serve(fn () => $_SESSION['n'] = "a\0b", ['gc_maxlifetime' => 1000]);
        $this->assertSame([self::keyOf('id')], kvcache_scan($cursor, count: 100000));
        $this->assertTtl(1000, kvcache_ttl(self::keyOf('id')));
        $this->assertSame(['n' => "a\0b"], self::data(['gc_maxlifetime' => 5000]));
        $this->assertTtl(5000, kvcache_ttl(self::keyOf('id')));
        $this->assertSame(0, self::serve(fn () => session_gc(), ['gc_maxlifetime' => 0, 'lazy_write' => false]));
        $this->assertTtl(1440, kvcache_ttl(self::keyOf('id')));
    }

    public function testASessionThatExpiresDuringItsRequestIsKept(): void
    {
        self::serve(fn () => $_SESSION['n'] = 1);
        self::serve(fn () => kvcache_delete(self::keyOf('id')));
        $this->assertSame(['n' => 1], self::data());
    }

    public function testTheSavePathNamesACache(): void
    {
        $name = self::newCache();
        foreach (['', '/var/lib/php/sessions', '2;/dev/shm/sessions', '/dev/kvcache'] as $index => $path) {
            $this->assertSame($index + 1, self::serve(fn () => $_SESSION['n'] = ($_SESSION['n'] ?? 0) + 1, [
                'save_path' => $path,
            ]));
        }
        self::serve(fn () => $_SESSION['n'] = 'named', ['save_path' => $name]);
        $this->assertSame(['n' => 'named'], self::data(['save_path' => "/dev/kvcache-$name"]));
        $this->assertSame(['n' => 4], self::data());
    }

    /**
     * @testWith ["none", "id", "/dev/kvcache-none: does not exist"]
     *           ["/dev/kvcache-a/../null", "id", "must be a cache's name"]
     *           ["", "../id", "illegal characters"]
     */
    public function testAFailedStartSaysWhy(string $path, string $id, string $cause): void
    {
        $request = self::request(fn (bool $started) => $started, ['save_path' => $path], $id);
        $this->assertFalse($request->result());
        $this->assertStringContainsString($cause, $request->warnings[0]);
    }

    public function testStrictModeTakesOnlyIdsThatItGave(): void
    {
        $strict = ['use_strict_mode' => true];
        $id = self::serve(fn () => [session_id(), session_abort()][0], $strict, 'forged');
        $this->assertNotSame('forged', $id);
        $this->assertSame($id, self::serve(fn () => session_id(), $strict, $id));
    }

    public function testRegeneratingAndDestroying(): void
    {
        $regenerate = fn (bool $delete) => fn () => session_regenerate_id($delete) ? session_id() : '';
        self::serve(fn () => $_SESSION['n'] = 1);
        $second = self::serve($regenerate(false));
        $third = self::serve($regenerate(true), ['use_strict_mode' => true], $second);
        $this->assertSame(['n' => 1], self::data());
        $this->assertFalse(kvcache_exists(self::keyOf($second)));
        $this->assertSame(['n' => 1], self::data(id: $third));
        $this->assertTrue(self::serve(fn () => session_destroy(), id: $third));
        $this->assertFalse(kvcache_exists(self::keyOf($third)));
    }

    /**
     * @testWith ["session_write_close"]
     *           ["session_abort"]
     *           ["session_destroy"]
     *           ["session_regenerate_id"]
     */
    public function testTheLockEndsBeforeTheProcess(string $end): void
    {
        $this->assertSame([], self::serve(function () use ($end): array {
            $end();
            session_abort();
            return self::data();
        }));
    }

    public function testARequestDoesNotWaitForItself(): void
    {
        self::serve(fn () => $_SESSION['n'] = 1);
        $this->assertSame(1, self::serve(fn () => [$_SESSION['n'] = 2, session_reset(), $_SESSION['n']][2]));
    }

    public function testAHandlerInPhpCanWrapThisOne(): void
    {
        $request = new Child(function (): void {
            ini_set('session.save_handler', 'kvcache');
            session_set_save_handler(new SessionHandler());
            session_id('id');
            session_start();
            $_SESSION['n'] = 1;
        });
        $request->result();
        $this->assertSame(['n' => 1], self::data());
    }

    public function testRequestsTakeTurnsHoweverLong(): void
    {
        $this->iniSet('kvcache.lease_time', '1');
        $holder = self::holder(['gc_maxlifetime' => 1]);
        $waiter = self::request(fn () => [$_SESSION, $_SESSION['by'] = 'waiter'][0]);
        self::eventually(fn () => !kvcache_exists(self::keyOf('id')));
        self::awaitSleep($waiter->pid);
        $this->assertSame([], self::data(id: 'another'));
        $holder->kill();
        $this->assertSame([], $waiter->result());
        $this->assertSame(['by' => 'waiter'], self::data());
    }

    public function testASignalDoesNotEndTheWait(): void
    {
        $holder = self::holder();
        pcntl_signal(SIGUSR1, fn () => null);
        $waiter = self::request(fn () => $_SESSION);
        pcntl_signal(SIGUSR1, SIG_DFL);
        self::awaitSleep($waiter->pid);
        posix_kill($waiter->pid, SIGUSR1);
        kvcache_store('go', true);
        $holder->result();
        $this->assertSame(['by' => 'holder'], $waiter->result());
    }

    public function testTheWaitHasALimit(): void
    {
        $holder = self::holder();
        $this->iniSet('kvcache.session_lock_wait', '1');
        $waiter = self::request(fn (bool $started) => $started);
        $this->assertFalse($waiter->result());
        $this->assertStringContainsString('kvcache.session_lock_wait', $waiter->warnings[0]);
        $holder->kill();
    }

    public function testARequestThatLostItsLockWritesNothing(): void
    {
        $holder = self::holder();
        kvcache_clear_cache();
        self::serve(fn () => $_SESSION['by'] = 'next');
        kvcache_store('go', true);
        $holder->result();
        $this->assertStringContainsString("lost the session's lock", $holder->warnings[0]);
        $this->assertSame(['by' => 'next'], self::data());
    }

    public function testAValueUnderTheLocksKeyIsNoObstacle(): void
    {
        kvcache_store('php-session-lock:' . hash('sha256', 'id'), 'stray');
        self::serve(fn () => $_SESSION['n'] = 1);
        $this->assertSame(['n' => 1], self::data());
    }

    public function testACollectionUnderEitherKeyFailsTheStartAndStays(): void
    {
        foreach ([self::keyOf('id'), 'php-session-lock:' . hash('sha256', 'id')] as $key) {
            self::makeHash($key);
            $request = self::request(fn (bool $started) => $started);
            $this->assertFalse($request->result());
            $this->assertStringContainsString('another type', $request->warnings[0]);
            $this->assertHashIsWhole($key);
            kvcache_delete($key);
        }
    }

    public function testAChildLeavesItsParentsSessionAlone(): void
    {
        $warnings = self::serve(function (): array {
            $child = new Child(fn () => [$_SESSION['by'] = 'child', session_write_close()]);
            $child->result();
            $this->assertSame('', kvcache_fetch(self::keyOf('id')));
            $_SESSION['by'] = 'parent';
            return $child->warnings;
        });
        $this->assertStringContainsString('belongs to the parent process', $warnings[0]);
        $this->assertSame(['by' => 'parent'], self::data());
    }

    public function testAFullCacheServesNoOldSession(): void
    {
        $options = ['save_path' => self::newCache('maxmemory=2mb')];
        self::serve(fn () => $_SESSION['text'] = str_repeat('a', 300000), $options);
        self::fillUp(new Cache($options['save_path']));
        self::serve(fn () => $_SESSION['text'] = str_repeat('b', 290000), $options);
        $this->assertSame('b', self::data($options)['text'][0]);

        $request = self::request(fn () => strlen($_SESSION['text'] = str_repeat('c', 900000)), $options);
        $request->result();
        $this->assertStringContainsString('the cache is full', $request->warnings[0]);
        self::fillUp(new Cache($options['save_path']));
        $this->assertSame([true, []], self::request(fn (bool $started) => [$started, $_SESSION], $options)->result());
    }
}
