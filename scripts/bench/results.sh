# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# False alarms, and listing many runs.

bench_trials() {
  cargo test --quiet --locked --bin armbench compare::trials -- --nocapture --test-threads=1 2> /dev/null | grep -o 'trials: .*'
}

# Each comparison is of cpu-baseline with itself, which has two primary metrics, at 5 repetitions a side.
bench_alarms() (
  mkdir -p "$work/alarms"/{meta/libraries,programs/self,tree/build}
  cd "$work/alarms" || exit
  echo 'markers = ["build"]' > meta/libraries/none.toml
  printf 'extends = "cpu-baseline"\nlibrary = "none"\nenv = { TRIAD_MB = 48, SECONDS_EACH = "0.05" }\n' > programs/self/program.toml
  "$armbench" instance add none --prebuilt tree --name a > /dev/null
  verdict() { "$armbench" --json "$@" 2> /dev/null | sed -n 's/^  "verdict": "\(.*\)",$/\1/p'; }
  tally() { sort | uniq -c | xargs; }
  echo "100 self-comparisons, interleaved: $(for _ in $(seq 100); do verdict benchmark self --instance a --instance a; done | tally)"
  echo "100 self-comparisons, one after the other: $(for _ in $(seq 100); do
    for name in first second; do "$armbench" benchmark self --name $name > /dev/null 2>&1; done
    verdict compare first second
  done | tally)"
)

# Each run is a hard link to the result of replaying the example's output, with all its kernels.
bench_list() {
  local runs folder=$work/many
  mkdir -p "$work/replay"
  printf 'commands.main = { executable = "cat", args = ["%s"], parser = "armcl", expect = "metrics" }' \
    "$root/results/example/repetition-1.stdout" > "$work/replay/program.toml"
  "$armbench" benchmark "$work/replay" --results-dir "$work/replay/results" > /dev/null 2>&1
  for runs in 10000 100000; do
    mkdir "$folder"
    seq -f "$folder/20260101-000000-%06g" $runs | xargs mkdir
    # A file system allows only so many links to one file.
    perl -MFile::Copy -e 'for (glob "$ARGV[1]/*") { $n++ % 5000 ? link $last, "$_/result.json" : copy $ARGV[0], $last = "$_/result.json" }' \
      "$work"/replay/results/*/result.json "$folder"
    [ "$("$armbench" results list --results-dir "$folder" | grep -c passed)" = $runs ] || die "the list lacks runs"
    ratio "list $runs runs, beside ls -l" 5 "$armbench results list --results-dir $folder" "ls -l $folder"
    rm -r "$folder"
  done
}
