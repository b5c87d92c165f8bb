<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use Closure;

/** An object that runs a test's code as it is serialized or unserialized. */
final class Hooked
{
    public static ?Closure $onSleep = null;
    public static ?Closure $onWake = null;

    public function __construct(public mixed $value = null)
    {
    }

    public function __serialize(): array
    {
        self::$onSleep?->__invoke();
        return [$this->value];
    }

    public function __unserialize(array $data): void
    {
        self::$onWake?->__invoke();
        [$this->value] = $data;
    }
}
