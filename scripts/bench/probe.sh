# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# The probe beside clpeak, on the machine's first OpenCL device: the medians of five rounds.
# Each round adds a line to the files $work/{ours,peer}-{bandwidth,fp32,seconds}.

bench_probe() {
  if ! command -v clpeak > /dev/null; then
    need_packages clpeak pocl-opencl-icd
  fi

  # A first round fills the drivers' caches of built programs, and does not count.
  run_probe
  run_clpeak
  rm "$work"/{ours,peer}-*
  for _ in 1 2 3 4 5; do
    run_probe
    run_clpeak
  done

  grep -m1 'Device:' "$work/out"
  local name
  for name in bandwidth fp32 seconds; do
    awk -v name="$name" -v ours="$(median_of_five "ours-$name")" \
      -v peer="$(median_of_five "peer-$name")" \
      'BEGIN { printf "%s: %g beside %g, ratio %.3f\n", name, ours, peer, ours / peer }'
  done
}

run_probe() {
  timed ours-seconds "$armbench" benchmark opencl-probe --env 'TESTS=bandwidth fp32' \
    --repetitions 1 --quiet --cpu-freq keep --gpu-freq keep --results-dir "$work/runs"
  awk -v prefix="$work/ours-" '
    $1 == "bandwidth" || $1 == "fp32" { print $2 >> (prefix $1) }' "$work/out"
}

# Under each heading clpeak prints a line such as "float4 : 36.6" for each vector width.
# The best width counts.
run_clpeak() {
  timed peer-seconds clpeak --platform 0 --device 0 --global-bandwidth --compute-sp \
    --use-event-timer
  awk -v prefix="$work/peer-" '
    /bandwidth/ { name = "bandwidth" }
    /compute/ { name = "fp32" }
    $1 ~ /^float/ && $3 > best[name] { best[name] = $3 }
    END {
      for (name in best) print best[name] >> (prefix name)
    }' "$work/out"
}

# timed FILE COMMAND...: its output goes to $work/out, and its seconds are added to $work/FILE.
timed() {
  local file=$1 start=$EPOCHREALTIME
  shift
  "$@" > "$work/out"
  awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }' >> "$work/$file"
}

# median_of_five FILE: of the five lines in $work/FILE.
median_of_five() {
  sort -g "$work/$1" | sed -n 3p
}
