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
$cache = new Repository(new RedisStore($redis));
$limiter = new RateLimiter($cache);
$lock = $cache->lock('lock', 86400);

// Calls $inside while it holds a slot of the funnel. Gives false if no slot is free.
$funnel = fn ($limit, $wait, $inside) => $redis->funnel('funnel')->limit($limit)->releaseAfter(86400)
    ->block($wait)->then($inside, fn () => false);
$fill = function ($limit) use ($funnel, &$fill) {
    return $funnel($limit, 0, fn () => 1 + $fill($limit)) ?: 0;
};
$addOne = fn () => tap($cache->get('count', 0) + 1, fn ($count) => $cache->forever('count', $count));

serve([
    'attempt' => fn ($limit, $seconds) => $limiter->attempt('visitor', $limit, fn () => true, $seconds),
    'hit' => fn ($seconds) => $limiter->hit('visitor', $seconds),
    'throttle' => fn ($limit, $seconds) => $redis->throttle('throttle')->allow($limit)->every($seconds)
        ->block(0)->then(fn () => true, fn () => false),
    'fill_funnel' => $fill,
    'count_in_funnel' => fn () => $funnel(1, 60, $addOne),
    'acquire' => fn () => $lock->get(),
    'release' => fn () => $lock->release(),
    'count_under_lock' => fn () => $lock->block(60, $addOne),
    'save' => fn ($items) => array_walk(
        $items,
        fn ($tags, $key) => $cache->tags($tags)->put($key, $key, 86400)
    ),
    'cached' => fn ($items) => array_keys(array_filter(
        (array) $items,
        fn ($tags, $key) => $cache->tags($tags)->get($key) === $key,
        ARRAY_FILTER_USE_BOTH
    )),
    'invalidate' => fn ($tag) => $cache->tags($tag)->flush(),
]);
