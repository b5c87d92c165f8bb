<?xml version="1.0"?>
<!-- SPDX-License-Identifier: GPL-2.0-only -->
<phpunit bootstrap="lib/bootstrap.php" printerClass="KVCache\Tests\TapPrinter" cacheResult="false"
         beStrictAboutOutputDuringTests="true" convertDeprecationsToExceptions="true"
         failOnRisky="true" failOnWarning="true">
    <testsuite name="php">
        <directory>.</directory>
    </testsuite>
</phpunit>
