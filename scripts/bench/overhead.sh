# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# What armbench adds to a program, beside `hyperfine -N`: on a machine with no clocks, and pinned on a stand-in board.

timed_by_hyperfine() { mean_of hyperfine -N --style none --export-json /dev/stdout --runs "$@"; }

times_as_long() { awk '{ peer += $1; ours += $2 } END { printf "%.2f ms beside %.2f, ratio %.2f\n", ours / NR, peer / NR, ours / peer }'; }

bench_overhead() (
  need_packages hyperfine jq
  stand_in_board
  mkdir -p "$work/overhead/programs/p"
  cd "$work/overhead" || exit
  printf '%s\n' 'commands.no-op.executable = "/bin/true"' 'commands.nap = { executable = "/bin/sleep", args = ["0.05"] }' > programs/p/program.toml
  for ARMBENCH_SYSFS in "$work/sys" "$work/board"; do
    [ "$ARMBENCH_SYSFS" = "$work/sys" ] && echo "with no clocks:" || echo "on a stand-in board, pinned:"
    echo "  1,000 repetitions of a no-op: $(in_turn 6 "timed_by_hyperfine 1 'hyperfine -N --style none --runs 1000 /bin/true'" \
      "timed_by_hyperfine 1 '$armbench benchmark p --cmd-key no-op --repetitions 1000'" | times_as_long)"
    "$armbench" results show --json | jq -e '.metrics[0].counted | length == 1000' > /dev/null || die "a repetition is missing"
    echo "  the wall time reported for a sleep of 50 ms: $(in_turn 10 "timed_by_hyperfine 20 '/bin/sleep 0.05'" \
      "mean_of $armbench benchmark p --cmd-key nap --repetitions 20 --json" | paired ratio)"
    echo "  one whole run of a no-op: $(in_turn 10 "timed_by_hyperfine 200 /bin/true" "timed_by_hyperfine 30 '$armbench run p --cmd-key no-op'" | times_as_long)"
    rm -r results
  done
)
