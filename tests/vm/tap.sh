# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Prints TAP for a test script, in bash or in the guest's busybox sh.

tests_run=0

# check NAME COMMAND...: one test, which passes if COMMAND does. COMMAND runs in a
# subshell, and what it prints becomes TAP comments.
check()
{
	local name=$1 output result=ok

	shift
	output=$("$@" 2>&1) || result='not ok'
	[ -z "$output" ] || printf '%s\n' "$output" | sed 's/^/# /'
	tests_run=$((tests_run + 1))
	echo "$result $tests_run $name"
}

# Prints TAP's plan. Without it, the script counts as failed.
end_tests()
{
	echo "1..$tests_run"
}
