#!/bin/bash
# Drives the emulated board over real ssh and adb, and a real two-node Slurm.
# Needs Debian 12 and root.
#   scripts/remote-test.sh [SCENARIO...]
# A SCENARIO is a name from tests/remote/scenarios, or a path. By default all of them run.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$root/scripts/lib/common.sh"
# shellcheck source=scripts/lib/cross.sh
. "$root/scripts/lib/cross.sh"
# shellcheck source=scripts/lib/board.sh
. "$root/scripts/lib/board.sh"

SCENARIOS=$root/tests/remote/scenarios
SECONDS_FOR_EACH_SCENARIO=600

# build_agents: puts armbench's builds for Arm in $work/agents.
build_agents() {
  ARMBENCH_HOME=$work "$root/scripts/dist.sh" aarch64-unknown-linux-gnu > /dev/null
  # These do little, and build several times sooner without optimisation.
  ARMBENCH_HOME=$work CARGO_PROFILE_RELEASE_OPT_LEVEL=0 \
    "$root/scripts/dist.sh" armv7-unknown-linux-gnueabihf aarch64-unknown-linux-musl > /dev/null
}

# run_scenario FILE: runs it in a network namespace of its own, with nothing but loopback.
run_scenario() {
  as_root env "PATH=$PATH" "ROOT=$root" "BOARD=$BOARD" "AGENTS=$work/agents" "ARMBENCH=$armbench" \
    "PHONE_TOOLS=$PHONE_TOOLS" "OLD_GLIBC=$OLD_GLIBC" "TOOLCHAINS=$AGENT_HOME/toolchains" \
    unshare --net timeout "$SECONDS_FOR_EACH_SCENARIO" bash "$1" < /dev/null
}

mkdir -p "$CACHE"
need_packages iproute2 openssh-client jq qemu-user opencl-c-headers lava-common python3-jinja2
need_packages g++-aarch64-linux-gnu libc6-armhf-cross cmake make meson
need_daemons slurmctld slurmd slurm-client
board_setup "$root"
fetch_phone_tools
fetch_old_glibc
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

build_agents
armbench=${ARMBENCH:-$(debug_binary "$root")}

scenarios=("$@")
if [ $# -eq 0 ]; then
  scenarios=("$SCENARIOS"/*.sh)
fi

status=0
for scenario in "${scenarios[@]}"; do
  if [ ! -f "$scenario" ]; then
    scenario=$SCENARIOS/$scenario.sh
  fi
  name=$(basename "$scenario" .sh)

  if run_scenario "$scenario" > "$work/log" 2>&1; then
    echo "remote: $name ... ok"
    # The scenarios that scripts/bench.sh runs mark their measurements this way.
    sed -n 's/^figure: //p' "$work/log"
  else
    echo "remote: $name ... FAILED"
    tail -n 60 "$work/log"
    status=1
  fi
done
exit "$status"
