#!/bin/bash
# Runs the clock scenarios on the emulated board, each in a boot of its own. Needs Debian 12 and root.
#   scripts/board-test.sh [SCENARIO...]    names from tests/board/scenarios; all by default
#   scripts/board-test.sh --kills N [SEED] kills armbench N times at random moments
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$root/scripts/lib/common.sh"
# shellcheck source=scripts/lib/cross.sh
. "$root/scripts/lib/cross.sh"
# shellcheck source=scripts/lib/board.sh
. "$root/scripts/lib/board.sh"

mkdir -p "$CACHE"
board_setup "$root"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [ "${1:-}" = --kills ]; then
  [[ ${2:-} =~ ^[1-9][0-9]*$ && ${3:-1} =~ ^[0-9]+$ ]] || die "usage: board-test.sh --kills N [SEED]"
  echo "KILLS=$2 SEED=${3:-1}" > "$work/settings"
  LIMIT=$((120 + 15 * $2)) on_board "$root" "$root/tests/board/kills.sh" "$work/settings"
  exit
fi

scenarios=("$@")
[ $# -gt 0 ] || mapfile -t scenarios < <(basename -s .sh "$root"/tests/board/scenarios/*.sh)
failed=0
for name in "${scenarios[@]}"; do
  if on_board "$root" "$root/tests/board/scenarios/$name.sh" "$CACHE/board-tools/sudo.tar" > "$work/log" 2>&1; then
    echo "board: $name ... ok"
  else
    echo "board: $name ... FAILED"
    cat "$work/log"
    failed=1
  fi
done
exit $failed
