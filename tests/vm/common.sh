# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Shared by the host's scripts.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${KVCACHE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kvcache}
PATH+=:$cache/programs/usr/bin:$cache/programs/usr/sbin:/usr/sbin

accel=${ACCEL:-tcg,thread=multi}
cpu=qemu64,+smap,+smep,+rdrand,+popcnt,+ssse3,+sse4.1,+sse4.2
[ "$accel" != kvm ] || cpu=host

# The first report ends the guest. Checks that time the hardware are skipped,
# since an emulator on a busy host fails them.
kernel_args='console=ttyS0 quiet panic=-1 panic_on_warn=1 oops=panic printk.devkmsg=on'
kernel_args+=' no_timer_check tsc=reliable lpj=10000000 cryptomgr.notests'

die()
{
	echo "$0: $*" >&2
	exit 2
}

# unpack DIRECTORY PACKAGE...: adds Debian packages' files to DIRECTORY
unpack()
{
	local directory=$1 deb

	shift
	echo "Unpacking into $directory, without installing: $*"
	mkdir -p "$directory"
	(cd "$directory" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@") ||
		die "the download failed: run 'sudo apt-get update', and try again"
	for deb in "$directory"/*.deb; do
		dpkg-deb --extract "$deb" "$directory"
		rm "$deb"
	done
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
