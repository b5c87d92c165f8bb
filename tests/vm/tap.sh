# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# TAP for test scripts.

tests_run=0

# check NAME COMMAND...: one test, which passes if COMMAND does
check()
{
	local name=$1 output result=ok

	shift
	output=$("$@" 2>&1) || result='not ok'
	[ -z "$output" ] || echo "# ${output//$'\n'/$'\n'# }"
	echo "$result $((++tests_run)) $name"
}

end_tests()
{
	echo "1..$tests_run"
}
