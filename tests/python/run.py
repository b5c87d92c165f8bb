# SPDX-License-Identifier: GPL-2.0-only
"""Usage: python3 tests/python/run.py NAME...

Runs tests of this folder, such as test_cache or test_cache.Keys.test_add, and prints TAP. They
empty the default cache and change its settings, so run them only in a guest.
"""

import faulthandler
import sys
import time
import traceback
import unittest

HANG_SECONDS = 150


class TapResult(unittest.TestResult):
    count = 0
    started = 0.0

    def startTest(self, test):
        self.started = time.monotonic()
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)

    def report(self, verdict, test, error=None, note=""):
        if error:
            for line in "".join(traceback.format_exception(*error)).splitlines():
                print("#", line[:500])
        self.count += 1
        print(f"{verdict} {self.count} {test.id()}{note}", flush=True)
        if time.monotonic() - self.started > 3:
            print(f"# took {time.monotonic() - self.started:.0f} s", flush=True)

    def addSuccess(self, test):
        self.report("ok", test)

    def addSkip(self, test, reason):
        self.report("ok", test, note=f" # SKIP {reason}")

    def addFailure(self, test, err):
        self.report("not ok", test, err)

    def addError(self, test, err):
        self.report("not ok", test, err)

    def addSubTest(self, test, subtest, err):
        if err:
            self.report("not ok", subtest, err)


if __name__ == "__main__":
    faulthandler.enable()
    result = TapResult()
    unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:]).run(result)
    print(f"1..{result.count}")
