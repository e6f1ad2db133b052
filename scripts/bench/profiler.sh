# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# What the OpenCL profiler costs, on the machine's first OpenCL device.
# ROUNDS sets how many pairs are measured.

# The time that profiling adds to a dispatch, and how much of that any profiler must pay.
bench_dispatch() {
  build_client
  profiled -- "$work/client" > /dev/null
  grep '^OpenCL' "$work/summary"

  dispatch_times "${ROUNDS:-30}" 50000 > "$work/times"
  local alone=1 with_profiler=2 with_own_events=3
  echo "us per tiny dispatch, profiled beside unprofiled: $(time_added $alone $with_profiler)"
  echo "  of that, the driver's own events and timestamps: $(time_added $alone $with_own_events)"
  echo "  and the profiler beyond them: $(time_added $with_own_events $with_profiler)"
}

# dispatch_times ROUNDS DISPATCHES: prints a line a round, with the microseconds per dispatch of the
# client alone, profiled, and asking for timestamps itself. The three take turns to start.
dispatch_times() {
  local rounds=$1 dispatches=$2 round turn reports=()
  for round in $(seq "$rounds"); do
    for turn in 0 1 2; do
      case $(((round + turn) % 3)) in
        0) reports[0]=$("$work/client" measure "$dispatches") ;;
        1) reports[1]=$(profiled -- "$work/client" measure "$dispatches") ;;
        2) reports[2]=$("$work/client" measure-with-events "$dispatches") ;;
      esac
    done
    # The first word of each.
    echo "${reports[@]%% *}"
  done
}

# time_added FROM TO: how the column TO of $work/times differs from the column FROM.
time_added() {
  awk -v from="$1" -v to="$2" '{ print $from, $to }' "$work/times" | paired difference
}

# Memory must not grow with the number of dispatches, in the program or in armbench.
bench_million() {
  build_client
  local count
  for count in 10000 1000000; do
    echo "$count dispatches:" \
      "the program peaks at $(profiled -- "$work/client" measure "$count" | reported_memory)," \
      "and unprofiled at $("$work/client" measure "$count" | reported_memory)"
  done

  # On the mock driver, so that the peak is armbench's and not a compiler's.
  cc -shared -fPIC "$root/tests/opencl/mock.c" -o "$work/mock.so"
  local profile=("$armbench" profile --results-dir "$work/runs" --opencl-library "$work/mock.so")
  for count in 100000 1000000; do
    echo "$count dispatches:" \
      "armbench peaks at $(peak_memory "${profile[@]}" -- "$work/client" measure "$count")"
  done
  rm -r "$work/runs"
}

# reported_memory: reads the client's report, and prints the memory in it.
reported_memory() {
  cut -d' ' -f5-
}

# The time that profiling adds to a real network.
bench_graph() (
  use_real_armcl
  local unprofiled="mean_of $armbench benchmark armcl-graph --instance armcl-here"
  unprofiled+=" --env GRAPH=mobilenet --repetitions 1 --json --results-dir $work/runs"
  echo "ms per iteration of MobileNet, profiled beside unprofiled:" \
    "$(in_turn "${ROUNDS:-60}" "$unprofiled" "$unprofiled --profile" | paired ratio)"
)

# build_client: makes $work/client. `client measure N` makes N tiny dispatches, and prints a report
# such as "2.79 us per dispatch, 80000 kB".
build_client() {
  if ! echo '#include <CL/cl.h>' | cc -E - > /dev/null 2>&1; then
    need_packages opencl-c-headers pocl-opencl-icd
  fi
  cc -O2 -pthread "$root/tests/opencl/client.c" -o "$work/client" -l:libOpenCL.so.1
}

# profiled ARGUMENT...: `armbench profile`, with its summary in $work/summary and no result kept.
profiled() {
  if ! "$armbench" profile --results-dir "$work/runs" "$@" 2> "$work/summary"; then
    die "$(cat "$work/summary")"
  fi
  rm -r "$work/runs"
}
