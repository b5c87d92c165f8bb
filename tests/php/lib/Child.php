<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use Closure;
use PHPUnit\Framework\Assert;
use Throwable;

/** Runs a function in a forked process, which then ends as a script does. */
final class Child
{
    public readonly int $pid;
    /** @var list<string> The child's warnings, once result() has returned. */
    public array $warnings = [];
    /** @var resource */
    private $socket;

    public function __construct(Closure $function)
    {
        [$this->socket, $theirs] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        $this->pid = pcntl_fork();
        if ($this->pid === 0) {
            fwrite($theirs, serialize($this->run($function)));
            exit;
        }
        fclose($theirs);
    }

    public function result(): mixed
    {
        $bytes = stream_get_contents($this->socket);
        Assert::assertTrue(feof($this->socket), 'the child hangs');
        pcntl_waitpid($this->pid, $status);
        Assert::assertSame(0, $status, 'the child failed');
        [$result, $this->warnings, $error] = unserialize($bytes);
        Assert::assertSame('', $error);
        return $result;
    }

    public function kill(): void
    {
        posix_kill($this->pid, SIGKILL);
        pcntl_waitpid($this->pid, $status);
    }

    private function run(Closure $function): array
    {
        set_error_handler(function (int $level, string $message): void {
            $this->warnings[] = $message;
        });
        try {
            return [$function(), $this->warnings, ''];
        } catch (Throwable $error) {
            return [null, $this->warnings, (string) $error];
        }
    }
}
