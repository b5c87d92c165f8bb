# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Helpers for this folder's tests, on top of tests/vm/assert.sh. Each test starts with an
# empty cache, in an empty folder, and also fails at its first failed command.
. tests/vm/assert.sh

# only_complains STATUS REGEX COMMAND...: as "refuses", with nothing on stdout
only_complains()
{
	exits "$1" "${@:3}"
	matches "$err" "$2"
	same "$out" ''
}

# field NAME: from the "name: value" lines of the file "out"
field()
{
	local name value

	while read -r name value; do
		[ "$name" != "$1:" ] || echo "$value"
	done <out
}

# counter NAME: one of the default cache's statistics
counter()
{
	echo "$(<"$stats/$1")"
}

# ended_by SIGNAL PID: sends the signal, and the process must die of it
ended_by()
{
	local status=0

	kill "-$1" "$2"
	wait "$2" 2>/dev/null || status=$?
	same "$(kill -l $status)" "$1"
}

# The test gets a new bash, because "set -e" has no effect below the "||" in check.
run_test()
{
	cd "$(mktemp -d)" || return
	printf '%s\n' FLUSHALL 'CONFIG RESETSTAT' \
		'CONFIG SET maxmemory 64mb maxmemory-policy allkeys-lru maxmemory-samples 5' |
		kvctl -e >/dev/null || return
	bash -euo pipefail -c "$(declare -f; declare -p stats nl); $1"
}
