# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Helpers for the scripts that tests/install/boot runs in the guest.

# shellcheck source=tests/vm/tap.sh
. ./tap.sh

# as USER COMMAND...
as()
{
	setpriv --reuid "$1" --regid "$1" --init-groups "${@:2}"
}

# prints PATTERN COMMAND...
prints()
{
	local output

	output=$("${@:2}" 2>&1)
	grep -qE "$1" <<<"$output" || ! echo "wanted $1, got: $output"
}

# has_access 'OWNER:GROUP MODE' FILE
has_access()
{
	prints "^$1\$" stat -c '%U:%G %a' "$2"
}

# recipe PAGE HEADING [N]: runs the first, or the Nth, shell block below a heading of the manual
recipe()
{
	local text

	text=$(awk -v heading="$2" -v n="${3:-1}" '
		inside && /^```$/ { exit }
		inside
		/^#+ / && substr($0, index($0, " ") + 1) == heading { below = 1 }
		below && /^```sh$/ && --n == 0 { inside = 1 }' "$1")
	[ -n "$text" ] || ! echo "$1 has no such block below '$2'" || return
	bash -ec 'sudo() { if [ "$1" = -u ]; then runuser -u "$2" -- "${@:3}"; else "$@"; fi; }
		'"$text"
}

[ ! -e /sys/devices/system/cpu/cpu1 ] || echo 1 >/sys/devices/system/cpu/cpu1/online
