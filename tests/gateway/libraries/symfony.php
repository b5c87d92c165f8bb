<?php

// SPDX-License-Identifier: GPL-2.0-only
// Usage: php symfony.php URL

use Symfony\Component\Cache\Adapter\RedisTagAwareAdapter;

require 'Symfony/Component/Cache/autoload.php';
require __DIR__ . '/worker.php';

$cache = new RedisTagAwareAdapter(RedisTagAwareAdapter::createConnection($argv[1]), 'app');
// Without a logger, it reports a failure as a PHP warning.
$cache->setLogger(new Psr\Log\NullLogger());

serve([
    'save' => function ($items) use ($cache) {
        foreach ($cache->getItems(array_keys((array) $items)) as $key => $item) {
            $cache->saveDeferred($item->set($key)->tag($items->$key));
        }
        return $cache->commit();
    },
    'cached' => fn ($items) => array_keys(array_filter(
        iterator_to_array($cache->getItems(array_keys((array) $items))),
        fn ($item) => $item->get() === $item->getKey()
    )),
    'invalidate' => fn ($tag) => $cache->invalidateTags([$tag]),
]);
