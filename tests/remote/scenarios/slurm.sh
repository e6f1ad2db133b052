# shellcheck shell=bash disable=SC2016 # the target expands these
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"
start_slurm
expect 1 armbench run p --target slurm://p --env 'DO=printf "[%s]" "$@"; exit 3' -- "a b'\$c"
same "$(cat out)" "[a b'\$c]"
expect 4 armbench run p --target slurm://none
said 'no nodes'

# Both instances of a point share a job, and each job has its node alone.
mkdir -p meta/libraries programs/q tree/build
echo 'markers = ["build"]' > meta/libraries/lib.toml
printf '%s\n' 'extends = "p"' 'library = "lib"' > programs/q/program.toml
for name in old new; do expect 0 armbench instance add lib --prebuilt tree --name $name; done
sweep() { printf '%s\n' 'program = "q"' 'instances = ["old", "new"]' 'repetitions = 1' 'env.N = [1, 2, 3, 4]' "env.DO = '$1'" > s.toml; }
sweep 'sleep 1; echo $SLURM_JOB_ID $(scontrol show job $SLURM_JOB_ID | grep -o "OverSubscribe=[A-Z]*")'
expect 0 armbench sweep s.toml --target slurm://p --json
runs=$(jq -r '.points[].run' out)
same "$(for run in $runs; do cat "results/$run/repetition-1.stdout"; done | uniq -c | awk '{ print $1, $3 }' | uniq -c | xargs)" '4 2 OverSubscribe=NO'
same "$(for run in $runs; do jq -r .target.node "results/$run/result.json"; done | sort -u | xargs)" 'n1 n2'

sweep "until [ -e $WORK/go ]; do sleep 0.2; done; echo \$N >> $WORK/ran"
in_background armbench sweep s.toml --target slurm://p
eventually jobs_run 2
kill -TERM "$host"
ends 143
eventually queue_is_empty

# A job that someone else cancels is lost, and only that one runs again.
in_background armbench sweep s.toml --target slurm://p
eventually jobs_run 2
eventually sh -c '[ "$(squeue -h | wc -l)" = 4 ]'
scancel "$(squeue -h -t pending -o %i | head -n 1)"
touch go
ends 1
said 'was lost: Slurm.s job [0-9]* ended as CANCELLED'
same "$(wc -l < ran)" 6
expect 0 armbench sweep s.toml --resume
same "$(sort ran | xargs)" '1 1 2 2 3 3 4 4'

# The jobs of a killed host go on, and are fetched.
rm go ran
in_background armbench sweep s.toml --target slurm://p
eventually sh -c '[ "$(grep -c "\"job\": \"" "$(ls results/sweeps/*.json | tail -n 1)")" = 8 ]'
kill -KILL "$host"
ends 137
touch go
expect 0 armbench sweep s.toml --resume
same "$(sort ran | xargs)" '1 1 2 2 3 3 4 4'
