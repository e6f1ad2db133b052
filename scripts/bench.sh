#!/bin/bash
# Measures the figures of docs/reference/performance.md, each beside its peer in the same run.
#   scripts/bench.sh [FIGURE...]    all by default; each is a function bench_FIGURE in bench/
# ARMBENCH names a release build to use as it is.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
# shellcheck source=scripts/lib/common.sh
. scripts/lib/common.sh
# shellcheck source=scripts/lib/cross.sh
. scripts/lib/cross.sh
# shellcheck source=scripts/lib/board.sh
. scripts/lib/board.sh
# shellcheck source=scripts/lib/measure.sh
. scripts/lib/measure.sh
for file in scripts/bench/*.sh; do
  # shellcheck source=/dev/null
  . "$file"
done

mkdir -p "$CACHE"
if [ -z "${ARMBENCH:-}" ]; then
  cargo build --quiet --locked --release
fi
# shellcheck disable=SC2034 # the figures use it
armbench=$(realpath "${ARMBENCH:-${CARGO_TARGET_DIR:-$root/target}/release/armbench}")

# An empty folder stands in for /sys, so this machine's clocks are left alone.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/sys"
export ARMBENCH_SYSFS=$work/sys
export ARMBENCH_HOME=$work/home

mapfile -t known_figures < <(compgen -A function bench_ | sed 's/^bench_//')
figures=("$@")
if [ $# -eq 0 ]; then
  figures=("${known_figures[@]}")
fi

for figure in "${figures[@]}"; do
  if [ "$(type -t "bench_$figure")" != function ]; then
    die "there is no figure '$figure'; there are: ${known_figures[*]}"
  fi
  say "$figure"
  "bench_$figure"
done
