<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use Cache\IntegrationTests\SimpleCacheTest;
use KVCache\SimpleCache;

/** The published suite for PSR-16, cache/integration-tests. */
final class Psr16ConformanceTest extends SimpleCacheTest
{
    public function createSimpleCache(): SimpleCache
    {
        return new SimpleCache('conformance');
    }
}
