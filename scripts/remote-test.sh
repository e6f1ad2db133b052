#!/bin/bash
# Drives the emulated board over real ssh and adb, and a real two-node Slurm. Needs Debian 12 and root.
# Each scenario has a network namespace of its own, with nothing but loopback.
#   scripts/remote-test.sh [SCENARIO...]    names from tests/remote/scenarios, or paths; all by default
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$root/scripts/lib/common.sh"
# shellcheck source=scripts/lib/cross.sh
. "$root/scripts/lib/cross.sh"
# shellcheck source=scripts/lib/board.sh
. "$root/scripts/lib/board.sh"

mkdir -p "$CACHE"
need_packages iproute2 openssh-client jq qemu-user opencl-c-headers lava-common python3-jinja2
need_daemons slurmctld slurmd slurm-client
board_setup "$root"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
ARMBENCH_HOME=$work "$root/scripts/dist.sh" aarch64-unknown-linux-gnu > /dev/null
# Less optimisation halves the time of this build.
ARMBENCH_HOME=$work CARGO_PROFILE_RELEASE_OPT_LEVEL=1 "$root/scripts/dist.sh" armv7-unknown-linux-musleabihf > /dev/null
[ -n "${ARMBENCH:-}" ] || cargo build --quiet --locked --manifest-path "$root/Cargo.toml"
armbench=${ARMBENCH:-${CARGO_TARGET_DIR:-$root/target}/debug/armbench}

[ $# -gt 0 ] || set -- "$root"/tests/remote/scenarios/*.sh
failed=0
for scenario; do
  [ -f "$scenario" ] || scenario=$root/tests/remote/scenarios/$scenario.sh
  if as_root env "PATH=$PATH" "ROOT=$root" "BOARD=$BOARD" "AGENTS=$work/agents" "ARMBENCH=$armbench" \
    unshare --net timeout 600 bash "$scenario" < /dev/null > "$work/log" 2>&1; then
    echo "remote: $(basename "$scenario" .sh) ... ok"
    sed -n 's/^figure: //p' "$work/log"
  else
    echo "remote: $(basename "$scenario" .sh) ... FAILED"
    tail -n 60 "$work/log"
    failed=1
  fi
done
exit $failed
