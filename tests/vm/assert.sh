# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Assertions for test scripts in bash. A test is a function named test_*, and ends at
# its first failed assertion. The script defines "run_test FUNCTION", which prepares
# for one test and calls it, and has run_tests as its last line.

# shellcheck source=tests/vm/tap.sh
. tests/vm/tap.sh

# shellcheck disable=SC2034
stats=/sys/class/misc/kvcache/stats nl=$'\n'

# die MESSAGE: fails the test
die()
{
	printf 'line %s: %s\n' "${BASH_LINENO[*]:0:3}" "$*" | cat -v
	exit 1
}

# same GOT WANTED
same()
{
	[ "$1" = "$2" ] || die "got:$nl$1${nl}wanted:$nl$2"
}

# has TEXT PART
has()
{
	[[ $1 == *"$2"* ]] || die "no '$2' in:$nl$1"
}

# matches TEXT REGEX
matches()
{
	[[ $1 =~ $2 ]] || die "no match for '$2' in:$nl$1"
}

# holds EXPRESSION: in the shell's arithmetic
holds()
{
	(($1)) || die "$1 does not hold"
}

# exits STATUS COMMAND...: also leaves COMMAND's stdout in $out, and its stderr in $err
exits()
{
	local status=0

	"${@:2}" >.out 2>.err || status=$?
	# Unlike $(...), read keeps the last newline. It fails at the end of the file.
	IFS= read -rd '' out <.out || true
	IFS= read -rd '' err <.err || true
	[ "$status" = "$1" ] || die "${*:2}: exit status $status, not $1$nl$out$err"
}

# prints LINES COMMAND...: COMMAND succeeds, and prints LINES and nothing else
prints()
{
	exits 0 "${@:2}"
	same "$out$err" "$1$nl"
}

# refuses STATUS CAUSE COMMAND...: COMMAND exits with STATUS, and has CAUSE on stderr
refuses()
{
	exits "$1" "${@:3}"
	has "$err" "$2"
}

# eventually COMMAND...: repeats COMMAND until it succeeds, for 30 s at most
eventually()
{
	local deadline=$((SECONDS + 30))

	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || die "timed out on: $*"
		sleep 0.05
	done
}

run_tests()
{
	local name title

	for name in $(compgen -A function test_); do
		title=${name#test_}
		check "${title//_/ }" run_test "$name"
	done
	end_tests
}
