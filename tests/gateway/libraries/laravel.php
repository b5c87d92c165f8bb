<?php

// SPDX-License-Identifier: GPL-2.0-only
// Usage: php laravel.php URL

use Illuminate\Cache\RateLimiter;
use Illuminate\Cache\RedisStore;
use Illuminate\Cache\Repository;
use Illuminate\Redis\RedisManager;

require 'Illuminate/Cache/autoload.php';
require 'Illuminate/Redis/autoload.php';
require __DIR__ . '/worker.php';

$redis = new RedisManager(null, 'phpredis', ['default' => ['url' => $argv[1]]]);
$limiter = new RateLimiter(new Repository(new RedisStore($redis)));

serve([
    'attempt' => fn ($limit, $seconds) => $limiter->attempt('visitor', $limit, fn () => true, $seconds),
    'hit' => fn ($seconds) => $limiter->hit('visitor', $seconds),
]);
