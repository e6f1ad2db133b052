# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# Stored results.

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
