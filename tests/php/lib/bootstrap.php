<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

require 'Cache/IntegrationTests/autoload.php';
require 'KVCache/autoload.php';

spl_autoload_register(function (string $class): void {
    if (preg_match('/^KVCache\\\\Tests\\\\(\w+)$/', $class, $match)) {
        require __DIR__ . "/$match[1].php";
    }
});
