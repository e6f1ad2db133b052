# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# How often a comparison's verdict is right. TRIALS sets how many real ones are made.

# The rates of right and wrong verdicts on seeded noise.
bench_trials() {
  cargo test --quiet --locked --bin armbench trials:: \
    -- --nocapture --test-threads=1 2> /dev/null | grep -o 'trials: .*'
}

# A 50 ms program against itself, and against 5% more of its work.
bench_verdicts() {
  build_spinner
  compare_spinners 0
  compare_spinners 5
}

# The same while another process is busy half the time.
bench_busy_verdicts() (
  build_spinner
  while "$work/spin" $((5 * spin_steps)); do sleep 0.25; done &
  trap 'kill $!' EXIT
  compare_spinners 0
  compare_spinners 5
)

# build_spinner: makes $work/spin, and sets $spin_steps to the argument with which it takes 50 ms.
build_spinner() {
  local trial_steps=30000 milliseconds
  need_packages hyperfine jq
  cc -O2 "$root/scripts/bench/spin.c" -o "$work/spin"
  milliseconds=$(mean_of hyperfine -N --runs 20 --style none --export-json /dev/stdout "$work/spin $trial_steps")
  spin_steps=$(awk -v steps=$trial_steps -v time="$milliseconds" 'BEGIN { printf "%d", steps * 50 / time }')
}

# compare_spinners PERCENT: has armbench and hyperfine compare the program with one that does so
# much more, and prints what each made of it.
compare_spinners() {
  local percent=$1
  local pair=("$work/spin $spin_steps" "$work/spin $((spin_steps * (100 + percent) / 100))")
  : > "$work/outcomes"
  for _ in $(seq "${TRIALS:-100}"); do
    echo "$(armbench_outcome "${pair[@]}") $(hyperfine_outcome "${pair[@]}")" >> "$work/outcomes"
  done

  echo "$percent% more work: $(cut -d' ' -f1 "$work/outcomes" | sort | uniq -c | xargs)," \
    "after $(cut -d' ' -f2 "$work/outcomes" | median) blocks in the median;" \
    "$(grep -c ' true ' "$work/outcomes") warned of a neighbour"
  awk -v truth="$((100 + percent))" '
    function excludes(ratio) { return ratio < $4 - $5 || ratio > $4 + $5 }
    { misses += excludes(truth / 100); differs += excludes(1) }
    END { printf "  hyperfine: N ± M excludes the truth in %d, and 1 in %d, of %d\n", misses, differs, NR }
  ' "$work/outcomes"
}

# armbench_outcome LINE LINE: prints the verdict, the blocks, and whether a neighbour was named.
armbench_outcome() {
  "$armbench" benchmark --json --budget 60s --results-dir "$work/runs" \
    --command "$1" --command "$2" 2> /dev/null |
    jq -r '"\(.verdict) \(.blocks) \(any(.runs[].warnings[]; startswith("another process")))"'
  rm -r "$work/runs"
}

# hyperfine_outcome LINE LINE: prints N and M of its "N ± M times faster", for the first line.
hyperfine_outcome() {
  hyperfine -N --runs 20 --style none --export-json "$work/hyperfine.json" "$1" "$2" 2> /dev/null
  jq -r '.results | (.[1].mean / .[0].mean) as $ratio
    | "\($ratio) \($ratio * (map(pow(.stddev / .mean; 2)) | add | sqrt))"' "$work/hyperfine.json"
}

# median: prints that of the numbers on stdin, or the lower of the middle two.
median() {
  sort -n | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
}

# MobileNet against a copy in which one kernel idles for a tenth of the graph's time.
bench_culprit() (
  use_real_armcl
  need_packages jq
  "$armbench" compile armcl-graph --instance armcl-here > /dev/null
  local instance
  instance=$("$armbench" instance show armcl-here --json)
  export ARMBENCH_HOME=$work/home

  local trial_steps=400 steps
  add_copy_of "$instance" old
  add_copy_of "$instance" new $trial_steps
  steps=$(compare_graphs --repetitions 4 |
    jq --argjson steps $trial_steps '$steps * 0.1 / (.comparisons[0].ratio - 1) | round')
  add_copy_of "$instance" new "$steps"

  for _ in $(seq "${TRIALS:-10}"); do
    compare_graphs | jq -r '"\(.verdict) after \(.blocks) blocks, ratio \(.comparisons[0].ratio),"
      + " first kernel \(.comparisons | map(select(.kind == "kernel"))[0].name)"'
  done
)

# add_copy_of INSTANCE NAME [STEPS]: adds a prebuilt copy of the instance that the JSON describes.
# With STEPS, each work-item of its depthwise convolution first counts that far. The library holds
# the kernel as text, with spaces where its comments were, so the loop takes no rebuild.
add_copy_of() {
  local instance=$1 name=$2 steps=${3:-} built copy=$work/$2
  built=$(jq -r .build_dir <<< "$instance")
  mkdir -p "$copy/build/tests"
  cp "$built"/libarm_compute*.so "$copy/build"
  cp "$built/tests/benchmark_graph_mobilenet" "$copy/build/tests"
  if [ -n "$steps" ]; then
    LOOP="for(volatile int i = 0; i < $steps; ++i);" perl -0777 -pi -e '
      s/__kernel void dwc_native_fp_nhwc.*?#endif\K {50}/sprintf "\n%-49s", $ENV{LOOP}/se or die
    ' "$copy/build/libarm_compute.so"
  fi
  "$armbench" instance add armcl --prebuilt "$copy" --name "$name" --replace \
    --opencl-library "$(jq -r .opencl_library <<< "$instance")" > /dev/null 2>&1
}

compare_graphs() {
  "$armbench" benchmark armcl-graph --profile --instance old --instance new --json \
    --results-dir "$work/runs" "$@" 2> /dev/null
}
