# SPDX-License-Identifier: GPL-2.0-only
"""Usage: python3 tests/python/run.py NAME...

Runs tests of this folder, such as test_cache or test_cache.Keys.test_add, and prints TAP. They
empty the default cache and change its settings, so run them only in a guest.
"""

import faulthandler
import sys
import unittest

from tap_result import TapResult

HANG_SECONDS = 150


class WatchedResult(TapResult):
    def startTest(self, test):
        super().startTest(test)
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)


if __name__ == "__main__":
    faulthandler.enable()
    result = WatchedResult()
    unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:]).run(result)
    print(f"1..{result.count}")
