#!/bin/bash
# Measures the figures of docs/performance.md, each beside its peer in the same run.
#   scripts/bench.sh [FIGURE...]    all by default; each is a function in scripts/bench/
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

mkdir -p "$CACHE"
[ -n "${ARMBENCH:-}" ] || cargo build --quiet --locked --release
# shellcheck disable=SC2034 # the figures use it
armbench=$(realpath "${ARMBENCH:-${CARGO_TARGET_DIR:-$root/target}/release/armbench}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/sys"
export ARMBENCH_SYSFS=$work/sys ARMBENCH_HOME=$work/home

# ratio LABEL RUNS OURS PEER: the mean times of two commands, and the first over the second.
ratio() {
  need_packages hyperfine
  hyperfine --style none --output pipe --warmup 1 --runs "$2" --export-csv "$work/times.csv" -n ours "$3" -n peer "$4" > /dev/null 2>&1
  awk -F, -v label="$1" 'NR > 1 { mean[NR] = $2 } END { printf "%s: %.3f s beside %.3f s, ratio %.3f\n", label, mean[2], mean[3], mean[2] / mean[3] }' "$work/times.csv"
}

peak_memory() {
  need_packages time
  /usr/bin/time -f %M -o "$work/memory" "$@" > /dev/null 2>&1 && awk '{ printf "%.1f MB", $1 / 1000 }' "$work/memory"
}

# paired ratio|difference: the mean of the second column against the first, with its 95% interval.
paired() {
  awk -v kind="$1" '{ d = kind == "ratio" ? log($2 / $1) : $2 - $1; sum += d; squares += d * d; first += $1 }
    END { mean = sum / NR; n = NR - 1; half = (1.96 + 2.37 / n + 2.82 / n / n) * sqrt((squares - NR * mean * mean) / n / NR)
      if (kind == "ratio") printf "%+.2f%% (%+.2f%% to %+.2f%%)", 100 * (exp(mean) - 1), 100 * (exp(mean - half) - 1), 100 * (exp(mean + half) - 1)
      else printf "%+.2f (%+.2f to %+.2f)", mean, mean - half, mean + half
      printf " on %.2f, %d pairs\n", first / NR, NR }'
}

# mean_of COMMAND...: the mean that hyperfine or armbench measured and printed as JSON, in milliseconds.
mean_of() { "$@" 2> /dev/null | awk '/"mean":/ && !seen++ { print 1000 * $2 }'; }

# in_turn ROUNDS FIRST SECOND: what two commands print, a line for each round, started in turning order.
in_turn() {
  local round way ways=("$2" "$3") took=()
  for round in $(seq "$1"); do
    for way in $((round % 2)) $(((round + 1) % 2)); do took[way]=$(eval "${ways[way]}"); done
    echo "${took[@]}"
  done
}

for part in scripts/bench/*.sh; do
  # shellcheck source=/dev/null
  . "$part"
done
figures=$(compgen -A function bench_ | cut -d_ -f2-)
# shellcheck disable=SC2086 # one word for each
[ $# -gt 0 ] || set -- $figures
for figure; do
  [ "$(type -t "bench_$figure")" = function ] || die "there is no figure '$figure'; there are: ${figures//$'\n'/ }"
  say "$figure"
  "bench_$figure"
done
