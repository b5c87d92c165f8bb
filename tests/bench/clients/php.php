<?php

// SPDX-License-Identifier: GPL-2.0-only
// Usage: php.php CLIENT. Makes the calls that tests/bench/guest/client.c times.
// Each client has loops of its own, since a call through a variable would add to its cost.

declare(strict_types=1);

$keys = array_map(fn (int $number) => sprintf('key:%012d', $number), range(0, 9999));
$value = str_repeat('v', 100);
$fail = fn (string $key) => throw new RuntimeException("the call failed for $key");

if ($argv[1] === 'phpredis') {
    $redis = new Redis();
    $redis->connect(getenv('KVBENCH_SOCKET'));
}
[$get, $set] = match ($argv[1]) {
    'kvcache', 'copies' => [
        function (array $keys) use ($fail): void {
            foreach ($keys as $key) {
                kvcache_fetch($key) === false && $fail($key);
            }
        },
        function (array $keys) use ($fail, $value): void {
            foreach ($keys as $key) {
                kvcache_store($key, $value) === false && $fail($key);
            }
        },
    ],
    'apcu' => [
        function (array $keys) use ($fail): void {
            foreach ($keys as $key) {
                apcu_fetch($key) === false && $fail($key);
            }
        },
        function (array $keys) use ($fail, $value): void {
            foreach ($keys as $key) {
                apcu_store($key, $value) === false && $fail($key);
            }
        },
    ],
    'phpredis' => [
        function (array $keys) use ($fail, $redis): void {
            foreach ($keys as $key) {
                $redis->get($key) === false && $fail($key);
            }
        },
        function (array $keys) use ($fail, $redis, $value): void {
            foreach ($keys as $key) {
                $redis->set($key, $value) === false && $fail($key);
            }
        },
    ],
};

mt_srand(1);
$draw = fn (int $among) => array_map(fn () => $keys[mt_rand(0, $among - 1)], range(1, 50000));
$any = $draw(count($keys));
$operations = ['get' => [$get, $any], 'set' => [$set, $any], 'hot' => [$get, $draw(100)]];

$set($keys);
echo "ready\n";
while ($request = fscanf(STDIN, '%s %d')) {
    [$calls, $drawn] = $operations[$request[0]];
    for ($left = $request[1]; $left > 0; $left -= count($drawn)) {
        $calls($left < count($drawn) ? array_slice($drawn, 0, $left) : $drawn);
    }
    echo "done\n";
}
