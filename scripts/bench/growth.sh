# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# Costs that must grow no faster than the work. Each is measured at one size, and at ten times that.

# tenfold LABEL UNIT SIZE FUNCTION...: prints what FUNCTION gives for SIZE and for ten times SIZE.
tenfold() {
  local label=$1 unit=$2 size=$3 small large
  shift 3
  small=$("$@" "$size")
  large=$("$@" $((10 * size)))
  awk -v label="$label" -v unit="$unit" -v size="$size" -v small="$small" -v large="$large" 'BEGIN {
    printf "%s: %s %s for %d, %s for %d, ratio %.1f\n", label, small, unit, size, large, 10 * size, large / small
  }'
}

# measured FORMAT COMMAND...: runs COMMAND, and prints what GNU time gives for FORMAT.
measured() {
  local format=$1
  shift
  need_packages time >&2
  /usr/bin/time -f "$format" -o "$work/measured" "$@" > /dev/null 2>&1 || die "failed: $*"
  cat "$work/measured"
}

# growth_program NAME KEYS SCRIPT: makes $work/NAME, a program whose command runs SCRIPT.
growth_program() {
  mkdir -p "$work/$1"
  printf '#!/bin/sh\n%s\n' "$3" > "$work/$1/main.sh"
  chmod +x "$work/$1/main.sh"
  printf 'env.N = 1\n[commands.main]\nexecutable = "./main.sh"\n%s\n' "$2" > "$work/$1/program.toml"
}

# The time that a sweep takes.
bench_points() {
  growth_program idle '' ''
  tenfold "a sweep's points" s 200 sweep_of_points
}

sweep_of_points() {
  printf 'program = "./idle"\nrepetitions = 1\nenv.N = [%s]\n' "$(seq -s, "$1")" > "$work/points.toml"
  measured %e "$armbench" sweep "$work/points.toml" --results-dir "$work/points-$1"
}

# The size of a result whose program prints another name in each repetition.
bench_names() {
  # shellcheck disable=SC2016 # the program's shell expands it
  growth_program names 'parser = "json"' 'echo "{\"total\": 1, \"step $$\": 2}"'
  tenfold "repetitions that each have a new name" KB 200 result_with_names
}

result_with_names() {
  "$armbench" benchmark "$work/names" --repetitions "$1" --results-dir "$work/names-$1" > /dev/null 2>&1
  du -k --apparent-size "$work/names-$1"/*/result.json | cut -f1
}

# A report of many runs, which are given by their names or by their ids.
bench_lookup() {
  growth_program idle '' ''
  "$armbench" run "$work/idle" --name NAME --results-dir "$work/model" > /dev/null 2>&1
  local runs folder
  for runs in 200 2000; do
    folder=$work/named-$runs
    copy_run "$runs" "$folder" "$work"/model/*/result.json
    ratio "a report of $runs runs by name, beside the same by id" 5 \
      "$armbench report --results-dir $folder -o /dev/null \$(seq -f run%g $runs)" \
      "$armbench report --results-dir $folder -o /dev/null \$(ls $folder)"
  done
}

# copy_run COUNT FOLDER RESULT: fills FOLDER with copies of RESULT, each with its own id and name.
copy_run() {
  perl -e '
    my ($count, $folder, $result) = @ARGV;
    my $text = do { local (@ARGV, $/) = $result; <> };
    mkdir $folder;
    for my $number (1 .. $count) {
      my $id = sprintf "20260101-000000-%06d", $number;
      mkdir "$folder/$id";
      open my $copy, ">", "$folder/$id/result.json" or die $!;
      print $copy $text =~ s/"id": "[^"]*"/"id": "$id"/r =~ s/"NAME"/"run$number"/r;
    }' "$@"
}

# Writing and reading a result with 100,000 samples in each repetition.
bench_samples() {
  seq -f 'took %g.25 ms' 100000 > "$work/samples.log"
  growth_program samples "metrics = [{ name = 't', regex = 'took (?<value>[0-9.]+) ms' }]" "cat $work/samples.log"
  tenfold "memory to write repetitions of 100,000 samples" KB 38 write_samples
  tenfold "their result" KB 38 size_of_samples
  tenfold "memory to read it" KB 38 read_samples
  rm -r "$work"/samples-*
}

write_samples() {
  measured %M "$armbench" benchmark "$work/samples" --repetitions "$1" --results-dir "$work/samples-$1"
}

size_of_samples() {
  du -k --apparent-size "$work/samples-$1"/*/result.json | cut -f1
}

read_samples() {
  measured %M "$armbench" results show latest --json --results-dir "$work/samples-$1"
}
