#!/usr/bin/env bash
# Builds the examples outside the checkout, in a system with only the packages of the parts that they use.
set -euo pipefail
# shellcheck source=tests/packaging/common.sh
source tests/packaging/common.sh

# shellcheck source=/dev/null
release=$(source /etc/os-release && echo "$VERSION_CODENAME")
system=$(fresh_system library "$release")
scripts/packages build
cmake --preset release --log-level=WARNING >/dev/null
cmake --build build --parallel "$(nproc)" --target tickd_storage >/dev/null
cmake --install build --component libraries --prefix "$system/usr/local" >/dev/null
check "only public headers are installed" test "$(find "$system/usr/local/include" -type f | wc -l)" = "$(find {core,storage}/include -type f | wc -l)"

copy_checkout "$system/tickd"
git -C "$system/tickd" init -q -b main
git -C "$system/tickd" add .
git -C "$system/tickd" -c user.name=test -c user.email=test@example.com commit -qm Snapshot
cp -r tests/packaging/consumer "$system/consumer"
cp examples/*.cpp "$system/consumer"

# builds FOLDER EXAMPLE CMAKE_OPTION: builds and runs one.
builds() { inside "$system" sh -c "cmake -S /consumer -B /$1 -G Ninja -DEXAMPLE=$2 $3 && cmake --build /$1 && sleep 2 | /$1/example"; }
install_in "$system" g++ cmake ninja-build libfmt-dev libcctz-dev tzdata
check "find_package gives tickd::core" prints 'the answer is 42' builds found timers -DFETCH=OFF
install_in "$system" git nlohmann-json3-dev "$([[ $release == bookworm ]] && echo libboost1.81-dev || echo libboost-dev)"
check "FetchContent gives tickd::core" prints 'the answer is 42' builds fetched timers -DFETCH=ON
install_in "$system" libsqlitecpp-dev libsqlite3-dev
check "find_package gives tickd::storage" prints 'Reminder: ' builds found reminders -DFETCH=OFF
check "FetchContent gives tickd::storage" prints 'Reminder: ' builds fetched reminders '-DFETCH=ON -UTICKD_STORAGE'
