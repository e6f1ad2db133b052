#!/bin/bash
# Runs the clock scenarios on the emulated board, each in a boot of its own.
# Needs Debian 12 and root.
#   scripts/board-test.sh [SCENARIO...]     names from tests/board/scenarios; all by default
#   scripts/board-test.sh --kills N [SEED]  kills armbench N times at random moments
#   scripts/board-test.sh --quirky-kills N [SEED]
#                                           the same with a floor, noise, fast switching and hotplug
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$root/scripts/lib/common.sh"
# shellcheck source=scripts/lib/cross.sh
. "$root/scripts/lib/cross.sh"
# shellcheck source=scripts/lib/board.sh
. "$root/scripts/lib/board.sh"

SCENARIOS=$root/tests/board/scenarios
SECONDS_TO_START=120
SECONDS_FOR_EACH_KILL=15
# ArmCL may be building meanwhile.
SECONDS_FOR_EACH_SCENARIO=900

# run_kills yes|no N [SEED]: the first word says whether the board has its quirks.
run_kills() {
  local quirks=$1 kills=${2:-} seed=${3:-1}
  if ! [[ $kills =~ ^[1-9][0-9]*$ && $seed =~ ^[0-9]+$ ]]; then
    die "usage: board-test.sh --kills N [SEED]"
  fi

  echo "KILLS=$kills SEED=$seed QUIRKS=$quirks" > "$work/settings"
  LIMIT=$((SECONDS_TO_START + SECONDS_FOR_EACH_KILL * kills)) \
    on_board "$root" "$root/tests/board/kills.sh" "$work/settings"
}

# run_scenarios [NAME...]: runs them all, and then fails if any failed.
run_scenarios() {
  local name names=("$@") status=0
  if [ $# -eq 0 ]; then
    mapfile -t names < <(basename -s .sh "$SCENARIOS"/*.sh)
  fi

  for name in "${names[@]}"; do
    if LIMIT=$SECONDS_FOR_EACH_SCENARIO on_board "$root" "$SCENARIOS/$name.sh" "$BOARD_SUDO" > "$work/log" 2>&1; then
      echo "board: $name ... ok"
    else
      echo "board: $name ... FAILED"
      cat "$work/log"
      status=1
    fi
  done
  return "$status"
}

mkdir -p "$CACHE"
board_setup "$root"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

case ${1:-} in
  --kills) run_kills no "${@:2}" ;;
  --quirky-kills) run_kills yes "${@:2}" ;;
  *) run_scenarios "$@" ;;
esac
