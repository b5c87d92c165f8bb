# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The helpers of tests/containers/guest, and the system that its tests start from.

# prints PATTERN COMMAND...
prints()
{
	local output

	output=$("${@:2}" 2>&1)
	grep -qE -- "$1" <<<"$output" || ! echo "${*:2}: wanted $1, got: $output"
}

# quietly COMMAND...: shows the output only if COMMAND fails.
quietly()
{
	local output

	output=$("$@" 2>&1) || ! echo "$*: $output"
}

# recipe NAME [EDIT]: prints a block of the page. EDIT is a sed script, which must change it.
recipe()
{
	local text

	text=$(sed "${2:-}" "recipes/$1") && touch "used/$1" || return
	[[ -z ${2:-} || $text != "$(<"recipes/$1")" ]] || ! echo "$2 changes nothing in $1" >&2 || return
	echo "$text"
}

# run_recipe NAME [EDIT]
run_recipe()
{
	local text

	text=$(recipe "$@") && quietly bash -ec "$text"
}

# install_recipe NAME [EDIT]: writes a block to the file that its first line names.
install_recipe()
{
	local text

	text=$(recipe "$@") && install -Dm644 /dev/stdin "$(sed -n '1s/^# //p' <<<"$text")" <<<"$text"
}

# start_with OPTIONS [EDIT]: the Podman recipe, with more options.
start_with()
{
	run_recipe podman.2 "s|--name web|& $1|; ${2:-}"
}

inside()
{
	podman exec web "$@"
}

as_its_root()
{
	podman exec --user 0 web "$@"
}

as_alice()
{
	setpriv --reuid alice --regid alice --init-groups --reset-env "$@"
}

# on CACHE COMMAND...: kvctl on the host.
on()
{
	kvctl -d "/dev/kvcache-$1" "${@:2}"
}

# in_service COMMAND...: runs it in web.service, which must be running.
in_service()
{
	echo "${*@Q}" >job
	: >job.out
	systemctl reload web && cat job.out
}

# start_service [EDIT]: starts web.service with the systemd recipe.
start_service()
{
	install_recipe systemd.1 "$@" && systemctl daemon-reload && systemctl restart web
}

# Each cache holds its own name, so that a test can tell which one it has reached.
label_caches()
{
	quietly kvctl SET name default && quietly on web SET name web && quietly on shop SET name shop
}

# What a reboot does to the caches.
reload_module()
{
	rmmod kvcache && insmod kvcache.ko && udevadm settle && quietly kvctl apply && label_caches
}

# with_open_nodes COMMAND...: lets anybody open every cache meanwhile, so that only device
# rules can refuse.
with_open_nodes()
{
	local status=0

	chmod 666 /dev/kvcache*
	"$@" || status=$?
	chmod 660 /dev/kvcache*
	return $status
}

make_image()
{
	local programs=(/usr/local/bin/kvctl /usr/bin/redis-cli) libraries

	mapfile -t libraries < <(ldd "${programs[@]}" | grep -oP '\s\K/\S+' | sort -u)
	mkdir -p image/bin image/mnt && cp /bin/busybox "${programs[@]}" image/bin &&
		cp -L --parents "${libraries[@]}" image &&
		chroot image /bin/busybox --install -s /bin && tar -C image -cf image.tar .
}

# import_image sudo|as_alice
import_image()
{
	quietly "$@" podman import --change 'ENV PATH=/bin' --change 'STOPSIGNAL SIGKILL' \
		--change 'CMD ["/bin/sleep", "1d"]' image.tar app
}

# The guest has no sudo, no Docker and no network. A pod's first container needs an image.
configure_podman()
{
	printf '#!/bin/sh\nexec "$@"\n' >/usr/local/bin/sudo
	printf '#!/bin/sh\nexec podman --runtime runc "$@"\n' >/usr/local/bin/docker
	chmod +x /usr/local/bin/{sudo,docker}
	cat >/etc/containers/containers.conf <<-EOF
		[containers]
		netns = "none"
		[engine]
		infra_image = "localhost/app"
	EOF
}

# A service that idles, and runs a job at each reload, under the same limits.
add_service()
{
	cat >/etc/systemd/system/web.service <<-EOF
		[Service]
		Type=exec
		DynamicUser=yes
		ExecStart=sleep 1d
		ExecReload=-bash $PWD/job
		StandardOutput=append:$PWD/job.out
	EOF
}

set_up()
{
	mkdir used && cp -a root/usr/local/. /usr/local && ldconfig && systemd-sysusers &&
		udevadm control --reload && insmod kvcache.ko && udevadm settle &&
		useradd --create-home alice && add_service && systemctl daemon-reload &&
		configure_podman && make_image && import_image sudo
}
