#!/usr/bin/env bash
# Runs the README's two commands in clean systems. TICKD_SYSTEMS lists them, as RELEASE:ACCOUNT.
set -euo pipefail
# shellcheck source=tests/packaging/common.sh
source tests/packaging/common.sh

# shellcheck disable=SC2016  # For the shell inside.
try_demo='scripts/demo >demo.log 2>&1 &
  until grep -qs "tickd ready" demo.log; do kill -0 $! || exit; sleep 1; done
  timeout 30 sh -c "until grep -q \"| hello from run\" demo.log; do sleep 1; done" && kill $! && wait $!'

for target in ${TICKD_SYSTEMS:-bookworm:root bookworm:ann trixie:root}; do
  release=${target%:*} account=${target#*:}
  system=$(fresh_system readme "$release")
  copy_checkout "$system/tickd"
  if [[ $account != root ]]; then
    install_in "$system" sudo
    inside "$system" sh -c "useradd -m $account && echo '$account ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/test && chown -R $account: /tickd"
  fi
  # One cache for all, which only saves time.
  install -d -m 777 "$work/ccache"
  chmod -R a+rwX "$work/ccache"
  in_checkout() { inside "$system" --as-pid2 --bind "$work/ccache:/ccache" -E CCACHE_DIR=/ccache -u "$account" --chdir /tickd "$@"; }

  in_checkout bash -c "$try_demo" || fail "scripts/demo on $target; see $system/tickd/demo.log"
  echo "ok: scripts/demo on $target"
  in_checkout scripts/test >"$system/test.log" 2>&1 || fail "scripts/test on $target; see $system/test.log"
  echo "ok: scripts/test on $target: $(grep 'tests passed' "$system/test.log")"
done
