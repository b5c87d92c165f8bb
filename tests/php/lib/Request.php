<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use PHPUnit\Framework\Assert;

/** A FastCGI request that runs some code in an FPM pool. Several can be under way at once. */
final class Request
{
    private const BEGIN = 1;
    private const END = 3;
    private const PARAMS = 4;
    private const STDIN = 5;
    private const STDOUT = 6;
    private const RESPONDER = 1;

    /** @var resource */
    private $socket;

    public function __construct(string $socketPath, string $code, string $sessionId = '')
    {
        $script = tempnam('/tmp', 'script');
        file_put_contents($script, "<?php $code");
        chmod($script, 0644);
        $this->socket = stream_socket_client("unix://$socketPath");
        $this->send(self::BEGIN, pack('nx6', self::RESPONDER));
        $variables = ['SCRIPT_FILENAME' => $script, 'DOCUMENT_ROOT' => '/tmp', 'REQUEST_METHOD' => 'GET'];
        foreach ($variables + ($sessionId ? ['HTTP_COOKIE' => "PHPSESSID=$sessionId"] : []) as $name => $value) {
            $this->send(self::PARAMS, pack('CC', strlen($name), strlen($value)) . $name . $value);
        }
        $this->send(self::PARAMS, '');
        $this->send(self::STDIN, '');
    }

    /** Waits for the page, and returns null if the worker died first. */
    public function body(): ?string
    {
        $response = '';
        while (strlen($header = stream_get_contents($this->socket, 8)) === 8) {
            ['type' => $type, 'length' => $length, 'padding' => $padding] =
                unpack('x/Ctype/x2/nlength/Cpadding', $header);
            $content = substr(stream_get_contents($this->socket, $length + $padding), 0, $length);
            $response .= $type === self::STDOUT ? $content : '';
            if ($type === self::END) {
                fclose($this->socket);
                return explode("\r\n\r\n", $response, 2)[1];
            }
        }
        Assert::assertTrue(feof($this->socket), 'the request hangs');
        return null;
    }

    private function send(int $type, string $content): void
    {
        fwrite($this->socket, pack('CCnnxx', 1, $type, 1, strlen($content)) . $content);
    }
}
