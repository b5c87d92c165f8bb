# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A test is a function named test_*. It starts with an empty cache, in an empty
# folder, and fails at its first failed command.
. tests/vm/tap.sh

stats=/sys/class/misc/kvcache/stats

same()
{
	[ "$1" = "$2" ] || { echo "got '$1', not '$2'" && false; }
}

holds()
{
	(($1)) || { echo "$1 does not hold" && false; }
}

matches()
{
	[[ $1 =~ $2 ]] || { echo "'$1' does not match '$2'" && false; }
}

# refuses STATUS MESSAGE COMMAND...: it prints nothing but the message
refuses()
{
	local status=0

	"${@:3}" >out 2>err || status=$?
	matches "$status $(<err)" "^$1 .*$2"
	same "$(<out)" ''
}

# field NAME: from the "name: value" lines of the file "out"
field()
{
	local name value

	while read -r name value; do
		[ "$name" != "$1:" ] || echo "$value"
	done <out
}

counter()
{
	echo "$(<"$stats/$1")"
}

wait_until()
{
	local try

	for ((try = 0; try < 600; try++)); do
		"$@" && return
		sleep 0.05
	done
	echo "timed out: $*"
	false
}

# ended_by SIGNAL PID
ended_by()
{
	local status=0

	kill "-$1" "$2"
	wait "$2" 2>/dev/null || status=$?
	same "$(kill -l $status)" "$1"
}

run_test()
{
	cd "$(mktemp -d)" || return
	printf '%s\n' FLUSHALL 'CONFIG RESETSTAT' \
		'CONFIG SET maxmemory 64mb maxmemory-policy allkeys-lru maxmemory-samples 5' |
		kvctl -e >/dev/null || return
	bash -euo pipefail -c "$(declare -f; declare -p stats); $1"
}

run_tests()
{
	local name

	for name in $(declare -F | sed -n 's/.* test_//p'); do
		check "${name//_/ }" run_test "test_$name"
	done
	end_tests
}
