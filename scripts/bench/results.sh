# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# False alarms, and listing many runs.

# The rates of right and wrong verdicts on seeded noise.
bench_trials() {
  cargo test --quiet --locked --bin armbench trials:: \
    -- --nocapture --test-threads=1 2> /dev/null | grep -o 'trials: .*'
}

# The verdicts on cpu-baseline against itself. It has two primary metrics, and each side has 5
# repetitions.
bench_alarms() (
  # Only a program with a library has instances to interleave, so it is given an empty one.
  mkdir -p "$work/alarms"/{meta/libraries,programs/self,tree/build}
  cd "$work/alarms" || exit
  echo 'markers = ["build"]' > meta/libraries/none.toml
  cat > programs/self/program.toml << 'END'
extends = "cpu-baseline"
library = "none"
env = { TRIAD_MB = 48, SECONDS_EACH = "0.05" }
END
  "$armbench" instance add none --prebuilt tree --name a > /dev/null

  echo "100 self-comparisons, interleaved: $(count_verdicts 100 compare_interleaved)"
  echo "100 self-comparisons, one after the other: $(count_verdicts 100 compare_in_sequence)"
)

# count_verdicts TIMES FUNCTION: calls FUNCTION that often, and prints how often each verdict came.
count_verdicts() {
  for _ in $(seq "$1"); do
    "$2"
  done | sort | uniq -c | xargs
}

compare_interleaved() {
  verdict_of benchmark self --instance a --instance a
}

compare_in_sequence() {
  "$armbench" benchmark self --name first > /dev/null 2>&1
  "$armbench" benchmark self --name second > /dev/null 2>&1
  verdict_of compare first second
}

# verdict_of ARGUMENT...: runs armbench, and prints the verdict of the whole comparison.
verdict_of() {
  "$armbench" --json "$@" 2> /dev/null | sed -n 's/^  "verdict": "\(.*\)",$/\1/p'
}

# Listing many runs, beside `ls -l`.
bench_list() {
  # Replaying the example's output gives a result of a real size, with all its kernels.
  mkdir -p "$work/replay"
  cat > "$work/replay/program.toml" << END
[commands.main]
executable = "cat"
args = ["$root/results/example/repetition-1.stdout"]
parser = "armcl"
expect = "metrics"
END
  "$armbench" benchmark "$work/replay" --results-dir "$work/replay/results" > /dev/null 2>&1

  local runs folder=$work/many
  for runs in 10000 100000; do
    make_runs "$runs" "$folder" "$work"/replay/results/*/result.json
    if [ "$("$armbench" results list --results-dir "$folder" | grep -c passed)" != "$runs" ]; then
      die "the list lacks runs"
    fi
    ratio "list $runs runs, beside ls -l" 5 \
      "$armbench results list --results-dir $folder" "ls -l $folder"
    rm -r "$folder"
  done
}

# make_runs COUNT FOLDER RESULT: fills a new FOLDER with runs, each with the file RESULT.
# Most are hard links, to save the disk. A file system allows only so many links to one file.
make_runs() {
  local count=$1 folder=$2 result=$3
  mkdir "$folder"
  seq -f "$folder/20260101-000000-%06g" "$count" | xargs mkdir
  perl -MFile::Copy -e '
    my ($result, $folder) = @ARGV;
    my $links_to_one_file = 5000;
    my $made = 0;
    my $latest_copy;
    for my $run (glob "$folder/*") {
      if ($made % $links_to_one_file == 0) {
        $latest_copy = "$run/result.json";
        copy $result, $latest_copy;
      } else {
        link $latest_copy, "$run/result.json";
      }
      $made++;
    }' "$result" "$folder"
}
