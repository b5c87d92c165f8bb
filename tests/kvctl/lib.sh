# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A test is a function named test_*. It runs in a subshell, in an empty directory,
# with a newly loaded module, and ends at its first failed assertion.

# shellcheck source=tests/vm/tap.sh
. tests/vm/tap.sh

# shellcheck disable=SC2034
top=$PWD stats=/sys/class/misc/kvcache/stats nl=$'\n'

die()
{
	printf 'line %s: %s\n' "${BASH_LINENO[*]:0:3}" "$*" | cat -v
	exit 1
}

# exits STATUS COMMAND...: leaves what it printed in $out and $err
exits()
{
	local status=0

	"${@:2}" >.out 2>.err || status=$?
	IFS= read -rd '' out <.out
	IFS= read -rd '' err <.err
	[ "$status" = "$1" ] || die "${*:2}: exit status $status, not $1$nl$out$err"
}

same()
{
	[ "$1" = "$2" ] || die "got:$nl$1${nl}wanted:$nl$2"
}

has()
{
	[[ $1 == *"$2"* ]] || die "no '$2' in:$nl$1"
}

matches()
{
	[[ $1 =~ $2 ]] || die "no match for '$2' in:$nl$1"
}

# prints LINES COMMAND...: and succeeds, with nothing on stderr
prints()
{
	exits 0 "${@:2}"
	same "$out$err" "$1$nl"
}

# refuses STATUS CAUSE COMMAND...
refuses()
{
	exits "$1" "${@:3}"
	has "$err" "$2"
}

eventually()
{
	local deadline=$((SECONDS + 30))

	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || die "timed out on: $*"
		sleep 0.05
	done
}

# Starts a command that ends with the test at the latest. Its id is in $!.
background()
{
	"$@" <&0 &
	started+=($!)
}

as_nobody()
{
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

# with_data_limit KB COMMAND...
with_data_limit()
{
	(ulimit -d "$1" && exec "${@:2}")
}

# sets COUNT VALUE_BYTES: commands that set key:1 and up
sets()
{
	seq "$1" | sed "s/.*/SETRANGE key:& $(($2 - 1)) x/"
}

# start_redis [OPTION...]: a real one, on ./redis.sock
# shellcheck disable=SC2120
start_redis()
{
	background redis-server --port 0 --unixsocket redis.sock --save '' "$@" >redis.log 2>&1
	eventually test -S redis.sock
}

# on PORT COMMAND...
on()
{
	redis-cli -p "$@"
}

# start_redis_on PORT [OPTION...]: its id is in $!
start_redis_on()
{
	mkdir -p "$1"
	background redis-server --bind 127.0.0.1 --dir "$1" --save '' --enable-debug-command yes \
		--port "$@" >"$1/log" 2>&1
	eventually grep -q 'Ready to accept' "$1/log"
}

redis()
{
	redis-cli -s redis.sock "$@"
}

reload_module()
{
	[ ! -d /sys/module/kvcache ] || rmmod kvcache || exit
	insmod "$KVCACHE_KO" maxmemory=256mb || exit
}

end_started()
{
	[ ${#started[@]} = 0 ] || kill -KILL "${started[@]}"
	wait
	rm -rf "$scratch"
} 2>/dev/null

run_test()
{
	started=()
	scratch=$(mktemp -d) && chmod 777 "$scratch" && cd "$scratch" || exit
	trap end_started EXIT
	[ -n "${on_host:-}" ] || reload_module
	"$1"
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
