# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck source=tests/vm/tap.sh
. tests/vm/tap.sh

# demo_runs_on RELEASE-REGEX [MAKE-ARGUMENT...]: "make demo" reaches its end, on such a kernel
demo_runs_on()
{
	local log=build/demo.log

	make demo "${@:2}" >$log 2>&1 && grep -E "kernel, Linux $1\$" $log &&
		grep -q '^\$ rmmod kvcache' $log && return
	tail -n 30 $log
	false
}

# tests_pass [MAKE-ARGUMENT...]: runs "make test", and prints only its verdict
tests_pass()
{
	local log=build/test.log status=0

	make test "$@" >$log 2>&1 || status=$?
	tail -n $((status ? 30 : 1)) $log
	return $status
}
