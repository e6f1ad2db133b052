#!/usr/bin/env bash
# Fuzzes the targets of src/fuzz with libFuzzer, one at a time. Needs a C++ compiler.
#   scripts/fuzz.sh [--seconds N] [TARGET...]    by default all, for 300 seconds each
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib/common.sh
. scripts/lib/common.sh

seconds=300
if [ "${1:-}" = --seconds ]; then
  [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || die "--seconds takes a whole number above 0"
  seconds=$2
  shift 2
fi

# With --target, build scripts are not instrumented.
host=$(rustc --print host-tuple)
flags="--cfg fuzzing -Cpasses=sancov-module"
for flag in level=3 inline-8bit-counters pc-table trace-compares; do flags+=" -Cllvm-args=-sanitizer-coverage-$flag"; done
RUSTFLAGS=$flags cargo build --quiet --profile fuzz --target "$host" --target-dir target/fuzz
fuzzer=target/fuzz/$host/fuzz/armbench

mapfile -t known < <(env -u FUZZ_TARGET "$fuzzer" 2> /dev/null)
[ $# -gt 0 ] || set -- "${known[@]}"
for target in "$@"; do
  [[ " ${known[*]} " == *" $target "* ]] || die "there is no target $target; the choices are: ${known[*]}"
done

scratch=$(mktemp -d -p /dev/shm 2> /dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT
failed=0
for target in "$@"; do
  folder=$CACHE/fuzz/$target
  mkdir -p "$folder/corpus"
  if TMPDIR=$scratch FUZZ_TARGET=$target FUZZ_FOLDER=$folder "$fuzzer" "$folder/corpus" -dict="$folder/words" -artifact_prefix="$folder/" \
    -max_total_time="$seconds" -max_len=8192 -timeout=30 -rss_limit_mb=2048 > "$folder/log" 2>&1; then
    echo "$target: $(awk '$2 == "DONE" { edges = $4 } $1 == "Done" { print $2 " runs in " $5 " s, " edges " edges" }' "$folder/log")"
  else
    failed=1
    echo "$target: FAILED; see $folder/log"
    grep -a -A2 'panicked at\|ERROR: libFuzzer' "$folder/log" | cut -c1-300 || true
    sed -n "s|.*Test unit written to |again: FUZZ_TARGET=$target $fuzzer |p" "$folder/log"
  fi
done
exit $failed
