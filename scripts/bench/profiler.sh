# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# What the OpenCL profiler costs. These use the machine's first OpenCL device.

build_client() {
  echo '#include <CL/cl.h>' | cc -E - > /dev/null 2>&1 || need_packages opencl-c-headers pocl-opencl-icd
  cc -O2 -pthread "$root/tests/opencl/client.c" -o "$work/client" -l:libOpenCL.so.1
}

profiled() {
  "$armbench" profile --results-dir "$work/runs" "$@" 2> "$work/summary" || die "$(cat "$work/summary")"
  rm -r "$work/runs"
}

# three_ways ROUNDS DISPATCHES: microseconds per dispatch alone, profiled, and timing itself, in turning order.
three_ways() {
  local round way took=()
  for round in $(seq "$1"); do
    for way in $((round % 3)) $(((round + 1) % 3)) $(((round + 2) % 3)); do
      case $way in
        0) took[0]=$("$work/client" measure "$2") ;;
        1) took[1]=$(profiled -- "$work/client" measure "$2") ;;
        2) took[2]=$("$work/client" measure-with-events "$2") ;;
      esac
    done
    echo "${took[@]%% *}"
  done
}

bench_dispatch() {
  build_client
  profiled -- "$work/client" > /dev/null
  grep '^OpenCL' "$work/summary"
  three_ways "${ROUNDS:-30}" 50000 > "$work/times"
  echo "us per tiny dispatch, profiled beside unprofiled: $(paired difference < "$work/times")"
  echo "  of that, the driver's own events and timestamps: $(awk '{ print $1, $3 }' "$work/times" | paired difference)"
  echo "  and the profiler beyond them: $(awk '{ print $3, $2 }' "$work/times" | paired difference)"
}

bench_million() {
  build_client
  local count
  for count in 10000 1000000; do
    echo "$count dispatches: the program peaks at $(profiled -- "$work/client" measure $count | cut -d' ' -f5-)," \
      "and unprofiled at $("$work/client" measure $count | cut -d' ' -f5-)"
  done
  # On the mock driver, so that the peak is armbench's and not a compiler's.
  cc -shared -fPIC "$root/tests/opencl/mock.c" -o "$work/mock.so"
  for count in 100000 1000000; do
    echo "$count dispatches: armbench peaks at" \
      "$(peak_memory "$armbench" profile --results-dir "$work/runs" --opencl-library "$work/mock.so" -- "$work/client" measure $count)"
  done
  rm -r "$work/runs"
}

bench_graph() (
  export ARMBENCH_HOME=$CACHE/armcl-home
  ARMBENCH=$armbench scripts/armcl-here.sh --set extra_cxx_flags=-O0 > /dev/null
  local line="mean_of $armbench benchmark armcl-graph --instance armcl-here --env GRAPH=mobilenet --repetitions 1 --json --results-dir $work/runs"
  echo "ms per iteration of MobileNet, profiled beside unprofiled: $(in_turn "${ROUNDS:-60}" "$line" "$line --profile" | paired ratio)"
)
