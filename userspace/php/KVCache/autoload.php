<?php

// SPDX-License-Identifier: MIT
// Loads the classes of this folder on demand. The interfaces of PSR-16 come from the
// application's own autoloader or, failing that, from the system's package.

declare(strict_types=1);

spl_autoload_register(static function (string $class): void {
    if (!preg_match('/^KVCache\\\\(SimpleCache\w*)$/D', $class, $match) || !is_file(__DIR__ . "/$match[1].php")) {
        return;
    }
    if (!interface_exists(Psr\SimpleCache\CacheInterface::class)) {
        require_once stream_resolve_include_path('Psr/SimpleCache/autoload.php')
            ?: throw new LogicException("$class needs psr/simple-cache: install it with Composer or apt");
    }
    require __DIR__ . "/$match[1].php";
});
