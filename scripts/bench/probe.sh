# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# The probe beside clpeak, on the machine's first OpenCL device: five rounds in turn, and their medians.

# timed FILE COMMAND...: its output goes to $work/out, and its seconds are added to FILE.
timed() {
  local start=$EPOCHREALTIME
  "${@:2}" > "$work/out"
  awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }' >> "$work/$1"
}

median_of() { sort -g "$work/$1" | sed -n 3p; }

bench_probe() {
  command -v clpeak > /dev/null || need_packages clpeak pocl-opencl-icd
  local round figure
  # Round 0 fills the drivers' caches of built programs.
  for round in 0 1 2 3 4 5; do
    [ "$round" != 1 ] || rm "$work"/{ours,peer}-*
    timed ours-seconds "$armbench" benchmark opencl-probe --env 'TESTS=bandwidth fp32' --repetitions 1 --quiet \
      --cpu-freq keep --gpu-freq keep --results-dir "$work/runs"
    awk -v to="$work/ours-" '$1 == "bandwidth" || $1 == "fp32" { print $2 >> (to $1) }' "$work/out"
    timed peer-seconds clpeak --platform 0 --device 0 --global-bandwidth --compute-sp --use-event-timer
    awk -v to="$work/peer-" '/bandwidth/ { name = "bandwidth" } /compute/ { name = "fp32" } $1 ~ /^float/ && $3 > best[name] { best[name] = $3 }
      END { for (name in best) print best[name] >> (to name) }' "$work/out"
  done
  grep -m1 'Device:' "$work/out"
  for figure in bandwidth fp32 seconds; do
    awk -v name=$figure -v ours="$(median_of "ours-$figure")" -v peer="$(median_of "peer-$figure")" \
      'BEGIN { printf "%s: %g beside %g, ratio %.3f\n", name, ours, peer, ours / peer }'
  done
}
