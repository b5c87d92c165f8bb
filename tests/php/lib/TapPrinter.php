<?php

// SPDX-License-Identifier: GPL-2.0-only

declare(strict_types=1);

namespace KVCache\Tests;

use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestFailure;
use PHPUnit\Framework\TestResult;
use PHPUnit\TextUI\DefaultResultPrinter;
use PHPUnit\Util\Test as TestUtil;

/** Prints PHPUnit's results as TAP. A test that is skipped, or asserts nothing, fails. */
final class TapPrinter extends DefaultResultPrinter
{
    private int $count = 0;

    public function endTest(Test $test, float $time): void
    {
        $result = $test->getTestResultObject();
        $problems = array_filter(
            [...$result->errors(), ...$result->failures(), ...$result->warnings(), ...$result->risky(),
                ...$result->skipped(), ...$result->notImplemented()],
            fn (TestFailure $problem) => $problem->failedTest() === $test,
        );
        foreach ($problems as $problem) {
            $this->write($problem->getExceptionAsString() . $problem->thrownException()->getTraceAsString());
        }
        $name = preg_replace('/^.*\\\\(?=\w+::)| \(.*/s', '', TestUtil::describeAsString($test));
        fprintf(STDOUT, "%s %d %s\n", $problems ? 'not ok' : 'ok', ++$this->count, strtr($name, ['#' => '']));
    }

    public function printResult(TestResult $result): void
    {
        fwrite(STDOUT, "1..$this->count\n");
    }

    /** This passes PHP's own output by, after which no session could be started. */
    public function write(string $buffer): void
    {
        foreach (preg_split('/\n/', $buffer, flags: PREG_SPLIT_NO_EMPTY) as $line) {
            fwrite(STDOUT, '# ' . addcslashes($line, "\0..\37\177..\377") . "\n");
        }
    }

    protected function writeProgress(string $progress): void
    {
    }
}
