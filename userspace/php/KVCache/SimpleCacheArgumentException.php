<?php

// SPDX-License-Identifier: MIT

declare(strict_types=1);

namespace KVCache;

use Psr\SimpleCache\InvalidArgumentException;

/** A key, a TTL or a list that PSR-16 does not allow. */
final class SimpleCacheArgumentException extends \InvalidArgumentException implements InvalidArgumentException
{
}
