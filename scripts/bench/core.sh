# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# Building, watching and restoring the clocks, and parsing.

bench_compile() (
  export ARMBENCH_HOME=$CACHE/armcl-home PYTHONDONTWRITEBYTECODE=1
  ARMBENCH=$armbench scripts/armcl-here.sh --set extra_cxx_flags=-O0 > /dev/null
  # A fresh log holds the very command that armbench gave SCons.
  rm -f "$ARMBENCH_HOME/builds/armcl-here/build.json"
  "$armbench" compile --quiet --instance armcl-here > /dev/null
  cd "$CACHE/armcl-24.11" || exit
  ratio "compile with nothing changed, beside SCons" 5 "$armbench compile --instance armcl-here" "$(sed -n '1s/^\$ //p' "$ARMBENCH_HOME/builds/armcl-here/build.log")"
)

# In $work/board, with 3 clusters and 7 thermal zones.
stand_in_board() {
  local policy folder zone
  for policy in 0 4 6; do
    folder=$work/board/devices/system/cpu/cpufreq/policy$policy
    mkdir -p "$folder"
    echo 408000 1800000 > "$folder/scaling_available_frequencies"
    echo 408000 > "$folder/scaling_min_freq"
    echo 1800000 | tee "$folder"/{scaling_max_freq,scaling_cur_freq,cpuinfo_cur_freq} > /dev/null
  done
  for zone in 0 1 2 3 4 5 6; do
    mkdir -p "$work/board/class/thermal/thermal_zone$zone"
    echo 40000 > "$work/board/class/thermal/thermal_zone$zone/temp"
  done
}

bench_watch() {
  stand_in_board
  echo "on a stand-in with 3 clusters and 7 zones, $(ARMBENCH_SYSFS=$work/board sh tests/board/overhead.sh "$armbench")"
  board_setup "$root"
  echo "on the emulated board, $(on_board "$root" tests/board/overhead.sh | grep watching)"
}

bench_kills() { scripts/board-test.sh --kills 200 | grep -v '^RIG-\|^\['; }

# validation_log TESTS: the recorded Softmax log, its tests repeated.
validation_log() {
  awk -v tests="$1" '/^Running/ { sub(/^Running \[[0-9]+\]/, ""); name[count++] = $0; next } /Wall clock/ { timing = $0; next } /^Executed/ { next } { print }
    END { for (id = 0; id < tests; id++) print "Running [" id "]" name[id % count] "\n" timing
      print "Executed " tests " test(s) (" tests " passed, 0 expected failures, 0 failed, 0 crashed, 0 disabled) in 1 second(s)" }' tests/fixtures/armcl/validation-softmax.log
}

bench_parse() {
  local tests
  for tests in 1000000 10000000; do
    validation_log $tests > "$work/log"
    "$armbench" parse "$work/log" | grep -c " $tests passed" > /dev/null || die "the log of $tests tests did not parse right"
    ratio "parse $tests tests in $(peak_memory "$armbench" parse "$work/log"), beside grep -c" 5 "$armbench parse $work/log" "grep -c Running $work/log"
  done
  rm "$work/log"
}

bench_flood() (
  cd "$work" || exit
  local kind flood
  for kind in lines one-line; do
    flood="yes 'some ordinary line of output, and not a short one' | head -c 2G"
    [ $kind = lines ] || flood='head -c 2G /dev/zero'
    printf 'commands.flood = { executable = "sh", args = ["-c", "%s"], parser = "armcl", expect = "exit-code" }\n' "$flood" > program.toml
    ratio "2 GiB as $kind in $(peak_memory "$armbench" benchmark --repetitions 1), beside a pipe into a file" 2 \
      "rm -rf results; $armbench benchmark --repetitions 1" "rm -rf results; $flood | cat > results"
    rm -rf results
  done
)
