# shellcheck shell=bash disable=SC2016 # the target expands these
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"
# A figure for scripts/bench.sh.
start_board
expect 0 armbench run p --target ssh
for pair in "a warm run of a no-op:run p" "a benchmark of 1 repetition:benchmark p --repetitions 1"; do
  hyperfine -N --style none --warmup 2 --runs 15 --export-csv times.csv "armbench ${pair#*:} --target ssh" 'ssh board true' > /dev/null 2>&1 || fail hyperfine
  awk -F, -v label="${pair%:*}" 'NR > 1 { mean[NR] = $2 } END { printf "figure: %s over ssh: %.3f s beside %.3f s, ratio %.2f\n", label, mean[2], mean[3], mean[2] / mean[3] }' times.csv
done

mkdir counting
printf '#!/bin/sh\necho >> %s\nexec %s "$@"\n' "$WORK/calls" "$(command -v ssh)" > counting/ssh
chmod +x counting/ssh
for repetitions in 1 20; do
  : > calls
  PATH=$WORK/counting:$PATH expect 0 armbench benchmark p --target ssh --repetitions $repetitions
  echo "figure: $repetitions repetitions start ssh $(wc -l < calls) times"
done
