# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# Building, watching and restoring the clocks, and parsing.

# A compile of ArmCL that has nothing to do, beside SCons finding out the same.
bench_compile() (
  export PYTHONDONTWRITEBYTECODE=1
  use_real_armcl

  # Without its stamp the build runs again, and the log then starts with the very command that
  # armbench gave SCons.
  local build=$ARMBENCH_HOME/builds/armcl-here scons
  rm -f "$build/build.json"
  "$armbench" compile --quiet --instance armcl-here > /dev/null
  scons=$(sed -n '1s/^\$ //p' "$build/build.log")

  cd "$CACHE/armcl-24.11" || exit
  ratio "compile with nothing changed, beside SCons" 5 \
    "$armbench compile --instance armcl-here" "$scons"
)

# The CPU time that watching the clocks takes.
bench_watch() {
  stand_in_board
  echo "on a stand-in with 3 clusters and 7 zones," \
    "$(ARMBENCH_SYSFS=$work/board sh tests/board/overhead.sh "$armbench")"

  board_setup "$root"
  echo "on the emulated board, $(on_board "$root" tests/board/overhead.sh | grep watching)"
}

# Restoring the clocks after kills. The lines of the rig and of the board's kernel are left out.
bench_kills() {
  scripts/board-test.sh --quirky-kills 1000 | grep -v '^RIG-\|^\['
}

# Parsing a huge validation log, beside grep reading it.
bench_parse() {
  local tests log=$work/log
  for tests in 1000000 10000000; do
    validation_log "$tests" > "$log"
    if ! "$armbench" parse "$log" | grep -c " $tests passed" > /dev/null; then
      die "the log of $tests tests did not parse right"
    fi
    ratio "parse $tests tests in $(peak_memory "$armbench" parse "$log"), beside grep -c" 5 \
      "$armbench parse $log" "grep -c Running $log"
  done
  rm "$log"
}

# validation_log TESTS: prints the recorded Softmax log, its tests repeated until there are TESTS.
validation_log() {
  awk -v tests="$1" '
    /^Running/ {
      sub(/^Running \[[0-9]+\]/, "")
      names[recorded++] = $0
      next
    }
    /Wall clock/ {
      timing = $0
      next
    }
    /^Executed/ { next }
    { print }

    END {
      for (id = 0; id < tests; id++) {
        print "Running [" id "]" names[id % recorded]
        print timing
      }
      counts = tests " passed, 0 expected failures, 0 failed, 0 crashed, 0 disabled"
      print "Executed " tests " test(s) (" counts ") in 1 second(s)"
    }' tests/fixtures/armcl/validation-softmax.log
}

# A program that prints 2 GiB, beside a pipe into a file.
bench_flood() (
  cd "$work" || exit
  measure_flood lines "yes 'some ordinary line of output, and not a short one' | head -c 2G"
  measure_flood one-line 'head -c 2G /dev/zero'
)

# measure_flood NAME COMMAND_LINE
measure_flood() {
  local name=$1 flood=$2
  cat > program.toml << END
[commands.flood]
executable = "sh"
args = ["-c", "$flood"]
parser = "armcl"
expect = "exit-code"
END
  local benchmark=("$armbench" benchmark --repetitions 1)
  ratio "2 GiB as $name in $(peak_memory "${benchmark[@]}"), beside a pipe into a file" 3 \
    "${benchmark[*]}" "$flood | cat > results" --prepare 'rm -rf results; sync'
  rm -rf results
}
