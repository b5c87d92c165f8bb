<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use Fiber;
use KVCache\Cache;
use KVCache\Exception;
use RuntimeException;

/** kvcache_entry(). FpmTest has the ways in which a request can end during the callback. */
final class EntryTest extends CacheTestCase
{
    /** No test can then pass by outwaiting a lease. */
    protected function setUp(): void
    {
        parent::setUp();
        $this->iniSet('kvcache.lease_time', '3600');
    }

    /** Starts a process that computes "key", and returns "theirs" once "go" is stored. */
    private static function holder(): Child
    {
        $child = new Child(fn () => kvcache_entry('key', function (): string {
            kvcache_store('computing', true);
            self::await('go');
            return 'theirs';
        }));
        self::await('computing');
        return $child;
    }

    private static function waiter(): Child
    {
        $child = new Child(fn () => kvcache_entry('key', fn () => 'mine'));
        self::awaitSleep($child->pid);
        return $child;
    }

    private function assertNotLeased(): void
    {
        $this->assertSame('free', kvcache_entry('key', fn () => 'free', wait: fn () => $this->fail('it is leased')));
        $this->assertSame('free', kvcache_fetch('key'));
    }

    public function testOneProcessComputesForAll(): void
    {
        $children = [self::holder(), self::waiter(), self::waiter(), self::waiter()];
        kvcache_store('go', true);
        $this->assertSame(array_fill(0, 4, 'theirs'), array_map(fn (Child $child) => $child->result(), $children));
    }

    public function testAWaiterTakesOverFromAKilledProcess(): void
    {
        [$holder, $waiter] = [self::holder(), self::waiter()];
        $holder->kill();
        $this->assertSame('mine', $waiter->result());
    }

    public function testAWaiterTakesOverFromASlowProcess(): void
    {
        ini_set('kvcache.lease_time', '1');
        $holder = self::holder();
        $this->assertSame('mine', kvcache_entry('key', fn () => 'mine'));
        kvcache_store('go', true);
        $this->assertSame('theirs', $holder->result());
        $this->assertSame('mine', kvcache_fetch('key'));
    }

    /**
     * No callback returns until all three run, so the test fails if the waiters take turns.
     *
     * @testWith [false]
     *           [true]
     */
    public function testWaitersDoNotTakeTurnsForAValueThatIsRefused(bool $onStream): void
    {
        $cache = new Cache(self::newCache('maxmemory=2mb'));
        self::fillUp($cache);
        $wait = $onStream ? fn ($stream) => self::becomesReadable($stream, 30) : null;
        $ask = fn (int $count) => new Child(fn () => strlen($cache->entry('key', function () use ($count): string {
            kvcache_inc('started');
            self::eventually(fn () => kvcache_fetch('started') >= $count);
            return str_repeat('v', 500000);
        }, wait: $wait)));
        $children = [$ask(2)];
        self::await('started');
        foreach (range(1, 3) as $index) {
            $children[] = $ask(5);
            self::awaitSleep($children[$index]->pid);
        }
        kvcache_inc('started');
        $this->assertSame(array_fill(0, 4, 500000), array_map(fn (Child $child) => $child->result(), $children));
    }

    public function testOnlyOneWaiterTakesOverAfterAnEarlierRefusal(): void
    {
        $cache = new Cache(self::newCache('maxmemory=2mb'));
        $this->assertFalse($cache->store('large', str_repeat('v', 3 << 20)));
        $ask = fn () => new Child(fn () => $cache->entry('key', function (): int {
            $fills = kvcache_inc('fills');
            self::await('go');
            return $fills;
        }));
        $holder = $ask();
        self::await('fills');
        $waiters = [$ask(), $ask()];
        array_map(fn (Child $waiter) => self::awaitSleep($waiter->pid), $waiters);
        $holder->kill();
        self::eventually(fn () => kvcache_fetch('fills') > 1);
        kvcache_store('go', true);
        $this->assertSame([2, 2], array_map(fn (Child $waiter) => $waiter->result(), $waiters));
    }

    public function testADeletionDuringTheCallbackStands(): void
    {
        $this->assertSame([false], kvcache_entry('key', fn () => [kvcache_delete('key')]));
        $this->assertFalse(kvcache_exists('key'));
    }

    public function testAnExceptionEndsTheLease(): void
    {
        $throw = fn () => throw new RuntimeException('no');
        $this->assertThrows(RuntimeException::class, 'no', fn () => kvcache_entry('key', $throw));
        $this->assertThrows(\Exception::class, 'Closure', fn () => kvcache_entry('key', fn () => $throw));
        $this->assertNotLeased();
    }

    public function testDestroyingAFiberEndsItsLease(): void
    {
        $fiber = new Fiber(fn () => kvcache_entry('key', fn () => Fiber::suspend()));
        $fiber->start();
        unset($fiber);
        $this->assertNotLeased();
    }

    public function testACallbackMayAskForOtherKeysButNotItsOwn(): void
    {
        $own = fn () => kvcache_entry('key', fn () => kvcache_entry('inner', fn () => kvcache_entry('key', 'strlen')));
        $this->assertThrows(Exception::class, 'the key that it is computing', $own);
        $other = new Cache(self::newCache());
        $this->assertSame(8, kvcache_entry('key', fn () => kvcache_entry('inner', 'strlen') +
            $other->entry('key', 'strlen')));
    }

    public function testAFiberDoesNotSleepForAnotherOfItsProcess(): void
    {
        $fiber = new Fiber(fn () => kvcache_entry('key', fn () => Fiber::suspend()));
        $fiber->start();
        $this->assertSame('second', kvcache_entry('key', fn () => 'second'));
        $fiber->resume('first');
        $this->assertSame('first', kvcache_fetch('key'));
    }

    public function testFibersCanWaitOnAStream(): void
    {
        $ask = fn () => kvcache_entry('key', fn () => Fiber::suspend(), wait: Fiber::suspend(...));
        [$holder, $waiter] = [new Fiber($ask), new Fiber($ask)];
        $holder->start();
        $stream = $waiter->start();
        $this->assertFalse(self::becomesReadable($stream, 0));
        fclose($stream);
        $stream = $waiter->resume();
        $holder->resume('once');
        $this->assertTrue(self::becomesReadable($stream, 30));
        $waiter->resume();
        $this->assertSame('once', $waiter->getReturn());
    }

    public function testAStreamTellsOfAKilledProcess(): void
    {
        $holder = self::holder();
        $this->assertSame('mine', kvcache_entry('key', fn () => 'mine', wait: function ($stream) use ($holder): void {
            $holder->kill();
            $this->assertTrue(self::becomesReadable($stream, 30));
        }));
        $this->assertSame('mine', kvcache_fetch('key'));
    }

    private static function becomesReadable($stream, int $seconds): bool
    {
        $streams = [$stream];
        return stream_select($streams, $none, $none, $seconds) === 1;
    }

    public function testSignalHandlersRunDuringAWait(): void
    {
        $holder = self::holder();
        $waiter = new Child(function (): void {
            pcntl_async_signals(true);
            pcntl_signal(SIGUSR1, fn () => kvcache_store('signalled', true));
            pcntl_signal(SIGTERM, fn () => throw new RuntimeException('stop'));
            $this->assertThrows(RuntimeException::class, 'stop', fn () => kvcache_entry('key', 'strlen'));
        });
        self::awaitSleep($waiter->pid);
        posix_kill($waiter->pid, SIGUSR1);
        self::await('signalled');
        self::awaitSleep($waiter->pid);
        posix_kill($waiter->pid, SIGTERM);
        $waiter->result();
        $holder->kill();
    }

    public function testAChildLeavesItsParentsLeaseAlone(): void
    {
        $parent = new Child(function (): void {
            $pid = getmypid();
            kvcache_entry('key', function () use (&$waiter): string {
                (new Child(fn () => 'exits inside the callback'))->result();
                if (!$child = pcntl_fork()) {
                    return 'child';
                }
                pcntl_waitpid($child, $status);
                $waiter = self::waiter();
                return 'parent';
            });
            getmypid() === $pid ? $this->assertSame('parent', $waiter->result()) : exit;
        });
        $parent->result();
        $this->assertSame('parent', kvcache_fetch('key'));
    }
}
