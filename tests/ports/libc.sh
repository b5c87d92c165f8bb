# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the suites for other C libraries share: running the usual tests on another build.
# A suite sets $build to a folder that has bin/, lib/ and the library's tests.

# shellcheck source=tests/vm/common.sh
. tests/vm/common.sh
# shellcheck source=tests/vm/tap.sh
. tests/vm/tap.sh

unset MAKEFLAGS
export KVCACHE_CACHE=$cache
declare build

library_tests=(tests/library/*.c)
library_tests=("${library_tests[@]%.c}")

# in_guest [--OPTION=VALUE...] COMMAND...: runs TAP tests, with the build's tools first on the PATH
in_guest()
{
	local word words=("--file=$build/"{bin,lib})

	for word; do
		[[ $word == --* ]] || word="PATH=$root/$build/bin:\$PATH $word"
		words+=("$word")
	done
	tests/vm/run --tap --timeout 900 "${words[@]}"
}

# library_works [OPTION...]
library_works()
{
	in_guest --file="$build/tests/library" "$@" \
		"${library_tests[@]/#/LD_LIBRARY_PATH=$build/lib $build/}"
}

commands_work()
{
	in_guest --file=tests/commands/{run-cases,cases} --program=redis-cli \
		'tests/commands/run-cases tests/commands/cases/*/'
}

kvctl_works()
{
	local helpers=(build/tests/kvctl/{pty,transfer}) terminfo

	terminfo=$(find /{lib,usr/share}/terminfo -name vt100 -print -quit 2>/dev/null)
	make -s "${helpers[@]}" &&
		in_guest --file={tests/kvctl,/usr/lib/locale/C.utf8,"$terminfo"} \
			"${helpers[@]/#/--file=}" --program={bash,setpriv,redis-server,redis-cli} \
			tests/kvctl/{commands,dump,import,scripts,terminal}
}

gateway_works()
{
	GUEST_BUILD=$build tests/vm/lock tests/gateway/run test_startup test_scripts.Limits \
		test_collections.Limits.test_memory_goes_back_to_the_host |
		tee /dev/stderr | awk -f tests/vm/tap.awk
}

check_tools()
{
	check "commands and scripts give the expected replies" commands_work
	check "kvctl dumps, restores, imports and edits lines" kvctl_works
	check "the gateway starts, stops scripts and gives memory back" gateway_works
}
