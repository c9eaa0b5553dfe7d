#!/usr/bin/env bash
# Builds the Dockerfile, and runs its entry point as PID 1, under an unknown uid and with a read-only root.
# shellcheck disable=SC2016  # Jobs expand their own variables.
set -euo pipefail
# shellcheck source=tests/packaging/common.sh
source tests/packaging/common.sh

scripts/packages python3
image=$work/image
base=$(base_system bookworm)
rm -rf "$image"
copy_checkout "$image/source"
builder() { buildah --root "$image/store" --runroot "$image/run" --storage-driver vfs "$@"; }
scratch=$(builder from scratch)
builder add -q "$scratch" "$base" /
builder commit -q --rm "$scratch" localhost/base >/dev/null
mkdir -p "$work/ccache"
builder bud -q --isolation chroot --pull-never --format docker --build-arg BASE=localhost/base -v "$work/ccache:/root/.cache/ccache" \
  -t localhost/tickd "$image/source" >"$image/build.log" 2>&1 || fail "the build; see $image/build.log"
root=$(builder mount "$(builder from --pull-never localhost/tickd)")
echo "The image adds $(($(du -sm "$root" | cut -f1) - $(du -sm "$base" | cut -f1))) MB to its base."

setting() { builder inspect --type image localhost/tickd | jq -r ".Docker.config | $1"; }
check "its user is not root" test "$(setting .User)" = 10001:0
mapfile -t variables < <(setting '.Env[]')
mapfile -t entry_point < <(setting '.Entrypoint[]')
mapfile -t health_check < <(setting '.Healthcheck.Test[1:][]')
mkdir -m 777 "$image/volume" "$image/app"
mkdir "$root/etc/app"
as_anyone=(setpriv --reuid 4242 --regid 4242 --clear-groups env -i "${variables[@]}" WHO=container)

start() {
  unshare --pid --mount --fork --kill-child sh -ec '
    mount --bind "$1" "$1"; mount --bind "$2/volume" "$1/var/lib/tickd"; mount --bind "$2/app" "$1/etc/app"
    mount -t proc proc "$1/proc"; mount --rbind /dev "$1/dev"; mount -o remount,bind,ro "$1"
    root=$1; shift 2; exec chroot "$root" "$@"' - "$root" "$image" "${as_anyone[@]}" "${entry_point[@]}" \
    serve --crontab /etc/app/crontab --dialect supercronic 2>"$image/log" &
  runtime=$!
  eventually logs 'tickd ready' || fail "it did not start: $(cat "$image/log")"
  read -r pid <"/proc/$runtime/task/$runtime/children" || true
}
logs() { grep -q "$1" "$image/log"; }
in_container() { nsenter -t "$pid" -p -m -r -w "${as_anyone[@]}" "$@"; }
stop() { kill -TERM "$pid" && wait "$runtime"; }
write_crontab() { printf '%s\n' "$@" >"$image/app/new" && mv "$image/app/new" "$image/app/crontab"; }
trap 'kill -KILL "${runtime:-}" 2>/dev/null || true' EXIT

write_crontab CRON_TZ=Europe/Berlin '* * * * * * * echo $WHO $PPID $(date +%Y | wc -c); (sleep 0.1 &)'
start
check "jobs inherit its variables, and their output is live" eventually logs '| container 1 5$'
check "the health check passes" in_container "${health_check[@]}"
check "the root is read-only" prints Read-only in_container touch /tmp/x
check "it has certificates" in_container test -s /etc/ssl/certs/ca-certificates.crt
check "it has libpq" prints 'libpq\.so\.5' in_container /sbin/ldconfig -p
check "it can load libcurl" prints 'Failed to connect' in_container sh -c 'tickd add call --cron @manual --url http://127.0.0.1:$0 && tickd run call --wait' "$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')"
check "tasks can be edited with SQL" in_container sqlite3 /var/lib/tickd/tasks.db "DELETE FROM tasks WHERE name = 'call'"
check "it reloads as PID 1" prints Reloaded in_container tickd reload
check "orphans are reaped" eventually eval '! in_container sh -c "grep -qs \"^State:.Z\" /proc/[0-9]*/status"'
write_crontab '* * * * * * * echo second'
check "a new crontab is noticed" eventually logs '| second'
write_crontab 'broken'
check "a broken one is refused" eventually logs 'was not taken up'
check "SIGTERM stops it, with status 0" stop
start
check "a restart keeps the old task, once" prints '^echo-second$' in_container tickd list --names
stop
