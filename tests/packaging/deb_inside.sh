#!/usr/bin/env bash
# The life of the package, under a real systemd.
# shellcheck disable=SC2016  # Jobs expand their own variables.
set -euo pipefail
# shellcheck source=tests/packaging/common.sh
source /check/common.sh
trap '(($? == 0)) || journalctl -u tickd -n 40 --no-pager' EXIT

as_ann() { runuser -u ann -- "$@"; }
main_pid() { systemctl show tickd -P MainPID; }
is_new_process() { [[ $(main_pid) != "$1" ]] && systemctl --quiet is-active tickd; }
apt_get() { DEBIAN_FRONTEND=noninteractive apt-get -y -qq --no-install-recommends "$@" >/dev/null; }
fails() { ! "$@" >/dev/null 2>&1; }

apt_get install /check/1.deb
check "it is enabled and serving once installed" eval 'systemctl --quiet is-enabled tickd && tickd status >/dev/null'
check "the unit is sound" prints '^$' systemd-analyze verify --man=no tickd.service
check "it has a man page and completions" test -s /usr/share/man/man1/tickd.1.gz -a -s /usr/share/bash-completion/completions/tickd -a -s /usr/share/zsh/vendor-completions/_tickd
check "it recommends libpq" prints libpq5 dpkg-deb --field /check/1.deb Recommends

useradd -m -G tickd ann
useradd -m bob
check "a stranger cannot read the tasks" fails runuser -u bob -- tickd list
as_ann tickd add who --cron @manual -- 'id -un; grep NoNewPrivs /proc/self/status; touch /tmp/seen; cat /proc/self/cgroup' >/dev/null
check "a member's task runs as tickd, in a cgroup of its own" prints '^tickd.NoNewPrivs:.0.*/job-' as_ann tickd run who --wait
check "jobs share /tmp" test -e /tmp/seen
as_ann tickd add bad --cron @manual -- false >/dev/null
as_ann tickd run bad --wait 2>/dev/null || true
check "errors have their priority, and no second time" eventually prints '^TIMER_2 \(bad\): run 2 failed' journalctl -u tickd -p err -o cat
check "systemd shows its status" eventually prints 'scheduled, 0 running' systemctl show tickd -P StatusText

touch /tmp/hold
as_ann tickd add offsite --run-at now --timeout 2h -- 'echo start | tee -a /tmp/starts; while [ -e /tmp/hold ]; do sleep 0.1; done; echo end; exit 3' >/dev/null
eventually test -s /tmp/starts
pid=$(main_pid)
apt_get install /check/2.deb
check "an upgrade runs the new binary in the same process" test "$(main_pid) $(readlink "/proc/$pid/exe")" = "$pid /usr/bin/tickd"
(sleep 0.5 && rm /tmp/hold) &
check "the backup keeps its output and status" prints '^start.end.Run 3 of offsite failed: exit status 3$' as_ann tickd logs offsite --follow
check "and ran once" test "$(cat /tmp/starts)" = start

cp /etc/tickd/tickd.json /tmp/good.json
echo '{"max_running": 0}' >/etc/tickd/tickd.json
check "a bad config fails the reload" fails systemctl reload tickd
cp /tmp/good.json /etc/tickd/tickd.json
check "and the daemon goes on" test "$(main_pid)" = "$pid"

kill -KILL "$pid"
check "it is restarted after a crash" eventually is_new_process "$pid"
mkdir /etc/systemd/system/tickd.service.d
printf '[Service]\nWatchdogSec=3\nTimeoutAbortSec=1\n' >/etc/systemd/system/tickd.service.d/quick.conf
systemctl daemon-reload
systemctl restart tickd
pid=$(main_pid)
sleep 5
check "the watchdog is fed" test "$(main_pid)" = "$pid"
kill -STOP "$pid"
check "and restarts a frozen daemon" eventually is_new_process "$pid"

as_ann tickd add slow --run-at now -- 'touch /tmp/begun; sleep 1; echo finished' >/dev/null
eventually test -e /tmp/begun
systemctl stop tickd
check "a stop lets a job finish" prints 'finished.*succeeded' as_ann tickd logs slow

cp /usr/share/doc/tickd/examples/root.example.conf /etc/systemd/system/tickd.service.d/root.conf
systemctl daemon-reload
systemctl start tickd
as_ann tickd set who --run-as bob -- id -un >/dev/null
check "as root it honours run_as" prints '^bob' as_ann tickd run who --wait

loginctl enable-linger bob
as_bob() { runuser -u bob -- env "XDG_RUNTIME_DIR=/run/user/$(id -u bob)" TICKD_CONFIG=/dev/null "$@"; }
eventually as_bob systemctl --user --quiet enable --now tickd 2>/dev/null
as_bob tickd add mine --cron @manual -- pwd >/dev/null
check "the user unit serves a database of its own" prints '^/home/bob' as_bob tickd run mine --wait
as_bob systemctl --user --quiet disable --now tickd

rm -r /etc/systemd/system/tickd.service.d
apt_get purge tickd
check "removing it stops it" fails systemctl is-active tickd
apt_get install /check/2.deb
check "and keeps the data" prints 'exit status 3' as_ann tickd history offsite
check "which it serves again" prints 'is serving' as_ann tickd status
echo finished
