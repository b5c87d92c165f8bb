# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Helpers for this folder's tests, on top of tests/vm/assert.sh. Each test runs in a
# subshell, in an empty directory, with a newly loaded module.

# shellcheck source=tests/vm/assert.sh
. tests/vm/assert.sh

# shellcheck disable=SC2034
top=$PWD

# background COMMAND...: starts it, and kills it when the test ends. Its id is in $!.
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

# sets COUNT VALUE_BYTES: prints commands that set key:1 to key:COUNT
sets()
{
	seq "$1" | sed "s/.*/SETRANGE key:& $(($2 - 1)) x/"
}

# start_redis [OPTION...]: starts a real Redis on ./redis.sock
# shellcheck disable=SC2120
start_redis()
{
	background redis-server --port 0 --unixsocket redis.sock --save '' "$@" >redis.log 2>&1
	eventually test -S redis.sock
}

# on PORT COMMAND...: sends COMMAND to the Redis on PORT
on()
{
	redis-cli -p "$@"
}

# start_redis_on PORT [OPTION...]: starts a real Redis on PORT. Its id is in $!.
start_redis_on()
{
	mkdir -p "$1"
	background redis-server --bind 127.0.0.1 --dir "$1" --save '' --enable-debug-command yes \
		--port "$@" >"$1/log" 2>&1
	eventually grep -q 'Ready to accept' "$1/log"
}

# redis COMMAND...: sends COMMAND to the Redis of start_redis
redis()
{
	redis-cli -s redis.sock "$@"
}

# request WORD...: as RESP
request()
{
	local word

	printf '*%d\r\n' $#
	for word; do
		printf '$%d\r\n%s\r\n' ${#word} "$word"
	done
}

# seal KEYS: makes a dump of format 2 from the requests on stdin
seal()
{
	{ request ECHO 'kvcache-dump format=2' && cat; } >records
	cat records
	request ECHO "kvcache-dump format=2 keys=$1 crc32=$(crc32 <records | cut -c -8)"
}

# requests 'WORD...'...
requests()
{
	local words

	for words; do
		# shellcheck disable=SC2086
		request $words
	done
}

# serve PORT TEXT: answers one connection with TEXT, whatever it asks
serve()
{
	printf %b "$2" >"answer.$1"
	background nc -l -p "$1" <"answer.$1" >/dev/null
	eventually sh -c "netstat -ltn | grep -q :$1"
}

# resp WORD...: a reply for serve. A word is a bulk string unless it starts with a type.
resp()
{
	local word

	for word; do
		case $word in
		[-+:*$]*) printf '%s\\r\\n' "$word" ;;
		*) printf '$%d\\r\\n%s\\r\\n' "$(printf %b "$word" | wc -c)" "$word" ;;
		esac
	done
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

# A script that runs on the host, where there is no module to load, sets $on_host.
run_test()
{
	started=()
	scratch=$(mktemp -d) && chmod 777 "$scratch" && cd "$scratch" || exit
	trap end_started EXIT
	[ -n "${on_host:-}" ] || reload_module
	"$1"
}
