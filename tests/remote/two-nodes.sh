# shellcheck shell=bash
# A figure for scripts/bench.sh: how much sooner a sweep ends on two Slurm nodes than on one.
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"

# time_sweep TARGET: adds a line to `moments`, with the moments at which the sweep began and ended.
time_sweep() {
  local start=$EPOCHREALTIME
  expect 0 armbench sweep s.toml --target "$1"
  echo "$start $EPOCHREALTIME" >> moments
}

start_slurm
cat > s.toml << END
program = "p"
repetitions = 1
env.DO = "sleep 5"
env.N = [$(seq -s , 12)]
END

# The first run sends the agent, and is not timed.
expect 0 armbench run p --target slurm://p
time_sweep slurm://p/n1
time_sweep slurm://p

awk '
  NR == 1 { one_node = $2 - $1 }
  NR == 2 { two_nodes = $2 - $1 }
  END {
    printf "figure: 12 jobs of 5 s: one node %.1f s, two nodes %.1f s, ", one_node, two_nodes
    printf "ratio %.2f\n", one_node / two_nodes
  }' moments
