# shellcheck shell=bash disable=SC2016 # the target expands these
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"
# A figure for scripts/bench.sh.
start_slurm
printf '%s\n' 'program = "p"' 'repetitions = 1' 'env.DO = "sleep 5"' "env.N = [$(seq -s , 12)]" > s.toml
expect 0 armbench run p --target slurm://p
for target in slurm://p/n1 slurm://p; do
  start=$EPOCHREALTIME
  expect 0 armbench sweep s.toml --target $target
  echo "$start $EPOCHREALTIME"
done | awk '{ took[NR] = $2 - $1 } END { if (NR != 2) exit 1; printf "figure: 12 jobs of 5 s: one node %.1f s, two nodes %.1f s, ratio %.2f\n", took[1], took[2], took[1] / took[2] }'
