# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# The steps that `history` finds, and what a long history costs.

# Seeded series of 200 runs, beside asv's step detection on the same figures. Each series is a test of
# one program, named CORRELATION/PLACE/NUMBER. Its step, of twice the noise, is at the run PLACE, or
# nowhere if that is 0.
bench_steps() {
  need_packages jq python3-venv
  local venv=$CACHE/asv run
  if [ ! -x "$venv/bin/asv" ]; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet asv
  fi

  mkdir -p "$work/series"
  cat > "$work/series/program.toml" << END
[commands.main]
executable = "cat"
args = ["$work/series/now"]
metrics = [{ name = "time", regex = '(?<test>\S+) \${NUMBER}', unit = "ms" }]
END
  seeded_series "${TRIALS:-200}" "$work/series"
  for run in $(seq 0 199); do
    cp "$work/series/run-$run" "$work/series/now"
    "$armbench" run "$work/series" --results-dir "$work/series-runs" > /dev/null 2>&1
  done
  "$armbench" history --json --results-dir "$work/series-runs" > "$work/history.json"

  echo "armbench"
  jq -r '(.series[0].runs | with_entries({key: .value, value: .key})) as $place
    | (.series[] | .test), (.changes[] | "\(.test) \($place[.after])")' "$work/history.json" | score_steps
  "$venv/bin/asv" --version
  "$venv/bin/python" - "$work/history.json" << END | score_steps
import json, sys
from asv.step_detect import detect_steps
for series in json.load(open(sys.argv[1]))["series"]:
    print(series["test"])
    levels = detect_steps(series["means"])
    for before, after in zip(levels, levels[1:]):
        if not 1 / 1.02 <= after[2] / before[2] <= 1.02:
            print(series["test"], after[0])
END
}

# seeded_series COUNT FOLDER: writes what each run prints to FOLDER/run-N. The noise is 2.5%.
seeded_series() {
  awk -v count="$1" -v folder="$2" '
    function normal() { return sqrt(-2 * log(1 - rand())) * cos(6.283185307 * rand()) }

    function series(correlation, place, number,    run, noise) {
      noise = normal()
      for (run = 0; run < 200; run++) {
        noise = correlation * noise + sqrt(1 - correlation ^ 2) * normal()
        print correlation "/" place "/" number, 100 + 2.5 * (noise + 2 * (place && run >= place)) > (folder "/run-" run)
      }
    }

    BEGIN {
      srand(1)
      kinds = split("0 0.5 0.8 0.95", correlations)
      for (kind = 1; kind <= kinds; kind++) {
        for (number = 0; number < count; number++) {
          series(correlations[kind], 0, number)
          series(correlations[kind], 20 + int(160 * rand()), number)
        }
      }
    }'
}

# score_steps: reads a line for each series, and one with its place for each step that was reported.
# A step is found if one is reported within three runs of it.
score_steps() {
  awk -F '[/ ]' '
    { series = $1 "/" $2 "/" $3 }
    NF == 3 { all[$1, $2 > 0]++; kinds[$1] }
    NF == 4 && $2 == 0 { if (!seen[series]++) false_steps[$1]++ }
    NF == 4 && $2 > 0 {
      if (($4 - $2) ^ 2 <= 9) { if (!seen[series]++) found[$1]++ }
      else if (!seen_elsewhere[series]++) elsewhere[$1]++
    }
    END {
      for (kind in kinds) {
        printf "  correlation %s: false in %.1f%% of the flat series; found in %.1f%% of the others, and one elsewhere in %.1f%%\n",
          kind, 100 * false_steps[kind] / all[kind, 0], 100 * found[kind] / all[kind, 1], 100 * elsewhere[kind] / all[kind, 1]
      }
    }' | sort
}

# `history` of 2,000 and of 20,000 runs, with noise and a step in every hundred.
bench_history() {
  "$armbench" benchmark --command true --results-dir "$work/model" > /dev/null 2>&1
  local runs
  for runs in 2000 20000; do
    varied_copies "$runs" "$work"/model/*/result.json "$work/history-$runs"
    echo "$runs runs: $("$armbench" history --results-dir "$work/history-$runs" | sed -n 1p)," \
      "in $(peak_memory "$armbench" history --results-dir "$work/history-$runs")"
  done
  ratio "history of 20,000 runs, beside 2,000" 5 \
    "$armbench history --results-dir $work/history-20000" "$armbench history --results-dir $work/history-2000"
}

# varied_copies COUNT RESULT FOLDER: fills FOLDER with runs like RESULT, each with a figure of its own.
varied_copies() {
  perl -MFile::Path=make_path -e '
    my ($count, $result, $folder) = @ARGV;
    my $text = do { local (@ARGV, $/) = $result; <> };
    srand 1;
    for my $number (0 .. $count - 1) {
      my $id = sprintf "20260101-000000-%06d", $number;
      my $means = join ",", (100 + 10 * (int($number / 100) % 2) + 3 * rand) x 5;
      $text =~ s/"id": "[^"]*"/"id": "$id"/;
      $text =~ s/"means": \[[^\]]*\]/"means": [$means]/;
      make_path "$folder/$id";
      open my $out, ">", "$folder/$id/result.json" or die;
      print $out $text;
    }' "$@"
}
