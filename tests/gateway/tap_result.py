# SPDX-License-Identifier: GPL-2.0-only
"""Prints the results of unittest as TAP. tests/python/ has a link to this file."""

import time
import traceback
import unittest


class TapResult(unittest.TestResult):
    count = 0
    started = 0.0

    def startTest(self, test):
        self.started = time.monotonic()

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
