# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# What armbench adds to a program, beside `hyperfine -N`.

bench_overhead() (
  need_packages hyperfine jq
  stand_in_board
  mkdir -p "$work/overhead/programs/p"
  cd "$work/overhead" || exit
  cat > programs/p/program.toml << 'END'
commands.no-op.executable = "/bin/true"
commands.nap = { executable = "/bin/sleep", args = ["0.05"] }
END

  echo "with no clocks:"
  ARMBENCH_SYSFS=$work/sys measure_overheads
  echo "on a stand-in board, pinned:"
  ARMBENCH_SYSFS=$work/board measure_overheads
)

measure_overheads() {
  echo "  1,000 repetitions of a no-op: $(cost_of_repetitions)"
  "$armbench" results show --json | jq -e '.metrics[0].counted | length == 1000' > /dev/null ||
    die "a repetition is missing"

  echo "  the wall time reported for a sleep of 50 ms: $(error_in_wall_time)"
  echo "  one whole run of a no-op: $(cost_of_one_run)"
  rm -r results
}

# How long each tool takes to repeat a program that does nothing.
cost_of_repetitions() {
  local peer="timed_by_hyperfine 1 'hyperfine -N --style none --runs 1000 /bin/true'"
  local ours="timed_by_hyperfine 1 '$armbench benchmark p --cmd-key no-op --repetitions 1000'"
  in_turn 6 "$peer" "$ours" | times_as_long
}

# How far the two tools disagree about the time that one program takes.
error_in_wall_time() {
  local peer="timed_by_hyperfine 20 '/bin/sleep 0.05'"
  local ours="mean_of $armbench benchmark p --cmd-key nap --repetitions 20 --json"
  in_turn 10 "$peer" "$ours" | paired ratio
}

# How long `armbench run` takes from start to end, beside the program alone.
cost_of_one_run() {
  local peer="timed_by_hyperfine 200 /bin/true"
  local ours="timed_by_hyperfine 30 '$armbench run p --cmd-key no-op'"
  in_turn 10 "$peer" "$ours" | times_as_long
}

# timed_by_hyperfine RUNS COMMAND_LINE: prints its mean time in ms.
timed_by_hyperfine() {
  mean_of hyperfine -N --style none --export-json /dev/stdout --runs "$1" "$2"
}

# times_as_long: reads lines of the peer's time and ours, and prints their means and the ratio.
times_as_long() {
  awk '
    {
      peer += $1
      ours += $2
    }
    END { printf "%.2f ms beside %.2f, ratio %.2f\n", ours / NR, peer / NR, ours / peer }'
}
