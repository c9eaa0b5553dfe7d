#!/usr/bin/env bash
# Boots systemd in a clean system, which then runs deb_inside.sh on two versions of the package.
set -euo pipefail
# shellcheck source=tests/packaging/common.sh
source tests/packaging/common.sh

# shellcheck source=/dev/null
system=$(fresh_system deb "$(source /etc/os-release && echo "$VERSION_CODENAME")")
mkdir "$system/check"
for release in 1 2; do
  scripts/deb -B "$work/cpack" -D "CPACK_DEBIAN_PACKAGE_RELEASE=$release" >/dev/null
  mv "$work"/cpack/tickd_*.deb "$system/check/$release.deb"
done
cp tests/packaging/{common,deb_inside}.sh "$system/check"
install_in "$system" systemd systemd-sysv dbus libpam-systemd
inside "$system" apt-get install -y -qq --no-install-recommends --download-only /check/1.deb >/dev/null

cat >"$system/etc/systemd/system/check.service" <<UNIT
[Unit]
Requires=multi-user.target
After=multi-user.target
SuccessAction=exit
FailureAction=exit
[Service]
Type=oneshot
ExecStart=/check/deb_inside.sh
StandardOutput=file:/check/log
UNIT
status=0
timeout 300 systemd-nspawn -q -D "$system" --register=no --keep-unit --private-network --console=pipe -b -- systemd.unit=check.service \
  </dev/null >/dev/null || status=$?
cat "$system/check/log"
((status == 0)) || fail "the booted system exited with $status"
grep -qx finished "$system/check/log"
