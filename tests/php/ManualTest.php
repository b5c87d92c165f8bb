<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use KVCache\Cache;

/** The examples of docs/php.md. The suite php-install runs its commands for phpize. */
final class ManualTest extends CacheTestCase
{
    public static function setUpBeforeClass(): void
    {
        preg_match_all('/^sudo (kvctl .*)/m', implode(self::blocks('sh')), $commands);
        self::output('sh', '-ec', implode("\n", $commands[1]));
    }

    private static function blocks(string $language): array
    {
        preg_match_all("/^```$language\n(.*?)^```$/ms", file_get_contents('docs/php.md'), $blocks);
        self::assertNotEmpty($blocks[1]);
        return $blocks[1];
    }

    public function testTheCodePrintsWhatItsCommentsSay(): void
    {
        foreach (self::blocks('php') as $code) {
            preg_match_all('|// prints (.*\n)|', $code, $lines);
            $this->assertSame(implode($lines[1]), self::php($code));
        }
    }

    public function testTheSettingsKeepSessionsInTheCacheThatTheyName(): void
    {
        $code = 'session_id("id"); session_start(); $_SESSION["n"] = 1;';
        foreach (self::blocks('ini') as $settings) {
            $this->assertSame('', self::php($code, ...explode("\n", trim(strtr($settings, [' = ' => '='])))));
            $cache = new Cache(parse_ini_string($settings)['session.save_path'] ?? null);
            $this->assertSame('n|i:1;', $cache->fetch('php-session:' . hash('sha256', 'id')));
        }
    }

    public function testEveryFunctionAndSettingIsListed(): void
    {
        $page = file_get_contents('docs/php.md');
        foreach ([...get_extension_funcs('kvcache'), ...array_keys(ini_get_all('kvcache'))] as $name) {
            $this->assertMatchesRegularExpression('/^\| [^|]*`' . preg_quote($name) . '[(`]/m', $page);
        }
    }
}
