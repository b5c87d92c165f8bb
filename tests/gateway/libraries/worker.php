<?php

// SPDX-License-Identifier: GPL-2.0-only
// The PHP side of Worker in test_libraries.py. Each job is called a given number of times.

function serve(array $jobs): void
{
    // Only warnings: Laravel 8 uses what PHP 8.2 deprecates.
    set_error_handler(fn ($level, $text) => throw new ErrorException($text), E_WARNING | E_NOTICE);
    // Not echo, after which PHP starts no session.
    fwrite(STDOUT, json_encode('ready') . "\n");
    while ($line = fgets(STDIN)) {
        $words = json_decode($line);
        [$name, $calls] = array_splice($words, 0, 2);
        $results = array_map(fn () => $jobs[$name](...$words), range(1, $calls));
        fwrite(STDOUT, json_encode($results) . "\n");
    }
}
