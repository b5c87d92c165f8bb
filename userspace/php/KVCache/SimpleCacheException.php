<?php

// SPDX-License-Identifier: MIT

declare(strict_types=1);

namespace KVCache;

use Psr\SimpleCache\CacheException;

/** The extension's exception, as PSR-16 wants it. */
final class SimpleCacheException extends Exception implements CacheException
{
    public function __construct(Exception $cause)
    {
        parent::__construct($cause->getMessage(), $cause->getCode(), $cause);
    }
}
