#!/usr/bin/env bash
# Shared by the packaging checks, on this machine and in the systems that they make.

work=${TICKD_PACKAGING_DIR:-/var/tmp/tickd-packaging}

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# check WHAT COMMAND...
check() {
  "${@:2}" || fail "$1"
  echo "ok: $1"
}

# Tries a command for up to 20 s.
eventually() {
  for _ in $(seq 200); do
    "$@" && return
    sleep 0.1
  done
  return 1
}

# prints PATTERN COMMAND...
prints() { [[ $("${@:2}" 2>&1) =~ $1 ]]; }

apt_source() {
  # shellcheck disable=SC2016  # apt's own placeholders.
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -1
}

# Gives the path of a minimal system of this release, which is made once.
base_system() {
  local base=$work/$1
  if [[ ! -e $base.done ]]; then
    rm -rf "$base"
    mkdir -p "$work"
    debootstrap --variant=minbase "$1" "$base" "$(apt_source)" >"$base.log" 2>&1 || fail "debootstrap; see $base.log"
    rm -rf "$base"/var/cache/apt/archives/*.deb "$base"/var/lib/apt/lists/*
    touch "$base.done"
  fi
  echo "$base"
}

# fresh_system NAME RELEASE: gives the path of a new copy.
fresh_system() {
  local base
  # Callers run this in $(...), where set -e does not hold.
  base=$(base_system "$2") || exit
  rm -rf "${work:?}/$1"
  cp -a "$base" "$work/$1" || exit
  echo "$work/$1"
}

# inside SYSTEM [NSPAWN OPTIONS] COMMAND...
inside() { systemd-nspawn -q -D "$1" --register=no --keep-unit --console=pipe --resolv-conf=copy-host --bind-ro=/etc/hosts "${@:2}" </dev/null; }

# install_in SYSTEM PACKAGE...
install_in() {
  inside "$1" -E DEBIAN_FRONTEND=noninteractive sh -c "apt-get update -qq && apt-get install -y -qq --no-install-recommends ${*:2}" >/dev/null
}

# The files that a clone would have, with any uncommitted changes.
copy_checkout() {
  mkdir -p "$1"
  git ls-files -co --exclude-standard -z | tar -c --null --ignore-failed-read -T - | tar -x -C "$1"
}
