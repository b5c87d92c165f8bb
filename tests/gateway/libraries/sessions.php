<?php

// SPDX-License-Identifier: GPL-2.0-only
// Usage: php sessions.php URL

require __DIR__ . '/worker.php';

$url = parse_url($argv[1]);
ini_set('session.save_handler', 'redis');
ini_set('session.save_path', "tcp://{$url['host']}:{$url['port']}?auth={$url['pass']}");
ini_set('redis.session.locking_enabled', '1');
ini_set('redis.session.lock_expire', '86400');
// By default, phpredis soon stops waiting for the lock, and goes on without it.
ini_set('redis.session.lock_retries', '-1');

serve(['visit' => function () {
    session_id('visitor');
    session_start();
    $visits = $_SESSION['visits'] = ($_SESSION['visits'] ?? 0) + 1;
    session_write_close();
    return $visits;
}]);
