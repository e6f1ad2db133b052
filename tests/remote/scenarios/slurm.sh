# shellcheck shell=bash disable=SC2016 # the target expands these
# Runs and sweeps on a real Slurm with two nodes, and jobs that are stopped, lost or left behind.
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"

# write_sweep LINE: s.toml has 4 points of 2 instances each, which run the shell line LINE.
write_sweep() {
  cat > s.toml << END
program = "q"
instances = ["old", "new"]
repetitions = 1
env.N = [1, 2, 3, 4]
env.DO = '$1'
END
}

# outputs_of_runs: prints what each run of the sweep in `out` printed.
outputs_of_runs() {
  local run
  for run in $(jq -r '.points[].run' out); do
    cat "results/$run/repetition-1.stdout"
  done
}

# nodes_of_runs: prints the node of each run of the sweep in `out`.
nodes_of_runs() {
  local run
  for run in $(jq -r '.points[].run' out); do
    jq -r .target.node "results/$run/result.json"
  done
}

# jobs_queued COUNT: succeeds if exactly that many jobs are running or pending.
jobs_queued() {
  [ "$(squeue -h | wc -l)" = "$1" ]
}

# runs_with_a_job COUNT: succeeds if the newest sweep has recorded a job for that many runs.
# Until it ends, its points' progress is in a file of JSON lines.
runs_with_a_job() {
  local sweeps=(results/sweeps/*.json)
  [ "$(jq -s 'map(select(.point.job).index) | unique | length' "${sweeps[-1]}l")" = "$1" ]
}

start_slurm

# An awkward argument arrives whole, and the program's failure comes back.
expect 1 armbench run p --target slurm://p --env 'DO=printf "[%s]" "$@"; exit 3' -- "a b'\$c"
same "$(cat out)" "[a b'\$c]"

# A partition that does not exist is refused.
expect 4 armbench run p --target slurm://none
said 'no nodes'

# The program q is p with an empty library, of which there are two instances.
mkdir -p meta/libraries programs/q tree/build
echo 'markers = ["build"]' > meta/libraries/lib.toml
cat > programs/q/program.toml << 'END'
extends = "p"
library = "lib"
END
expect 0 armbench instance add lib --prebuilt tree --name old
expect 0 armbench instance add lib --prebuilt tree --name new

# Both instances of a point share a job, and each job has its node alone.
# The first job waits for a second to begin, or a slow machine could run them all on one node.
mkdir begun
cat > report-job << 'END'
begun=$1
touch "$begun/$SLURM_JOB_ID"
until [ "$(ls "$begun" | wc -l)" -ge 2 ]; do sleep 0.2; done
echo $SLURM_JOB_ID $(scontrol show job $SLURM_JOB_ID | grep -o "OverSubscribe=[A-Z]*")
END
write_sweep "sh $WORK/report-job $WORK/begun"
expect 0 armbench sweep s.toml --target slurm://p --json
# A line for each job, with its number of runs and its setting. There must be 4 alike.
per_job=$(outputs_of_runs | uniq -c | awk '{ runs = $1; setting = $3; print runs, setting }')
same "$(uniq -c <<< "$per_job" | xargs)" '4 2 OverSubscribe=NO'
same "$(nodes_of_runs | sort -u | xargs)" 'n1 n2'

# From here on, each run waits for the file `go`, and then adds its point's number to `ran`.
write_sweep "until [ -e $WORK/go ]; do sleep 0.2; done; echo \$N >> $WORK/ran"

# Stopping armbench cancels its jobs.
in_background armbench sweep s.toml --target slurm://p
eventually jobs_run 2
kill -TERM "$host"
ends 143
eventually queue_is_empty

# A job that someone else cancels is lost, and only that one runs again.
in_background armbench sweep s.toml --target slurm://p
eventually jobs_run 2
eventually jobs_queued 4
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
eventually runs_with_a_job 8
kill -KILL "$host"
ends 137
touch go
expect 0 armbench sweep s.toml --resume
same "$(sort ran | xargs)" '1 1 2 2 3 3 4 4'
