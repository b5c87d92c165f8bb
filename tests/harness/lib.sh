# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck source=tests/vm/tap.sh
. tests/vm/tap.sh

# guest ARGUMENT...: a run of TAP tests, without the module
guest()
{
	tests/vm/run --tap --no-load --console build/console/harness.log "$@" 2>&1
}

# red CAUSE ARGUMENT...: that run must fail, with a verdict that matches CAUSE
red()
{
	local cause=$1 output

	shift
	output=$(guest "$@") && output="the run passed"
	grep -aE '^(Bail out!|# FAILED)' <<<"$output" | grep -aE "$cause" || ! echo "$output"
}
