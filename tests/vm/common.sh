# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Shared by the host's scripts.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${KVCACHE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kvcache}

die()
{
	echo "$0: $*" >&2
	exit 2
}

# Guests that compete for the host's CPUs time out, so they take turns. The lock
# lasts until this process and its children have ended, and they all share it.
take_guest_lock()
{
	[ -n "${KVCACHE_GUEST_LOCKED:-}" ] && return
	mkdir -p "$cache"
	exec 9>"$cache/guest.lock"
	if ! flock --nonblock 9; then
		echo "# waiting for another guest to end" >&2
		flock 9
	fi
	export KVCACHE_GUEST_LOCKED=1
}
