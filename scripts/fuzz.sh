#!/usr/bin/env bash
# Fuzzes the targets of src/fuzz with libFuzzer, one at a time. Needs a C++ compiler.
#   scripts/fuzz.sh [--seconds N] [TARGET...]    by default all, for 300 seconds each
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib/common.sh
. scripts/lib/common.sh

# build_fuzzer: builds armbench with the coverage that guides libFuzzer, and sets $fuzzer.
build_fuzzer() {
  local host option flags="--cfg fuzzing -Cpasses=sancov-module"
  for option in level=3 inline-8bit-counters pc-table trace-compares; do
    flags+=" -Cllvm-args=-sanitizer-coverage-$option"
  done

  # With --target, build scripts are not instrumented.
  host=$(rustc --print host-tuple)
  RUSTFLAGS=$flags cargo build --quiet --profile fuzz --target "$host" --target-dir target/fuzz
  fuzzer=target/fuzz/$host/fuzz/armbench
}

# fuzz TARGET FOLDER: FOLDER keeps the target's corpus, dictionary, log and failing inputs.
fuzz() {
  local target=$1 folder=$2
  TMPDIR=$scratch FUZZ_TARGET=$target FUZZ_FOLDER=$folder \
    "$fuzzer" "$folder/corpus" -dict="$folder/words" -artifact_prefix="$folder/" \
    -max_total_time="$seconds" -max_len=8192 -timeout=30 -rss_limit_mb=2048 > "$folder/log" 2>&1
}

# summarise LOG: libFuzzer's log ends with "#1234 DONE cov: 56 ..." and "Done 1234 runs in 7 ...".
summarise() {
  awk '
    $2 == "DONE" { edges = $4 }
    $1 == "Done" {
      runs = $2
      seconds = $5
      print runs " runs in " seconds " s, " edges " edges"
    }' "$1"
}

# report_failure TARGET LOG: shows the cause, and the command that repeats the failure.
report_failure() {
  local target=$1 log=$2
  echo "$target: FAILED; see $log"
  grep -a -A2 'panicked at\|ERROR: libFuzzer' "$log" | cut -c1-300 || true
  sed -n "s|.*Test unit written to |again: FUZZ_TARGET=$target $fuzzer |p" "$log"
}

seconds=300
if [ "${1:-}" = --seconds ]; then
  if ! [[ ${2:-} =~ ^[1-9][0-9]*$ ]]; then
    die "--seconds takes a whole number above 0"
  fi
  seconds=$2
  shift 2
fi

build_fuzzer

# Given no target, the fuzzer lists those that it has.
mapfile -t known_targets < <(env -u FUZZ_TARGET "$fuzzer" 2> /dev/null)
targets=("$@")
if [ $# -eq 0 ]; then
  targets=("${known_targets[@]}")
fi
for target in "${targets[@]}"; do
  if [[ " ${known_targets[*]} " != *" $target "* ]]; then
    die "there is no target $target; the choices are: ${known_targets[*]}"
  fi
done

# Targets that write files run faster if those are in memory.
scratch=$(mktemp -d -p /dev/shm 2> /dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT

status=0
for target in "${targets[@]}"; do
  folder=$CACHE/fuzz/$target
  mkdir -p "$folder/corpus"
  if fuzz "$target" "$folder"; then
    echo "$target: $(summarise "$folder/log")"
  else
    report_failure "$target" "$folder/log"
    status=1
  fi
done
exit "$status"
