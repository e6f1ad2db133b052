# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# What the figures in scripts/bench/ share. Needs common.sh, $armbench and the scratch folder $work.

# ratio LABEL RUNS OURS PEER [HYPERFINE_OPTION...]: prints the mean times of two command lines, and OURS over PEER.
ratio() {
  local label=$1 runs=$2 ours=$3 peer=$4
  need_packages hyperfine
  hyperfine "${@:5}" --style none --output pipe --warmup 1 --runs "$runs" --export-csv "$work/times.csv" \
    -n ours "$ours" -n peer "$peer" > /dev/null 2>&1
  awk -F, -v label="$label" '
    NR == 2 { ours = $2 }
    NR == 3 { peer = $2 }
    END { printf "%s: %.3f s beside %.3f s, ratio %.3f\n", label, ours, peer, ours / peer }
  ' "$work/times.csv"
}

# peak_memory COMMAND...: prints the most memory that it held, or nothing if it fails.
peak_memory() {
  need_packages time
  /usr/bin/time -f %M -o "$work/memory" "$@" > /dev/null 2>&1 || return
  awk '{ kilobytes = $1; printf "%.1f MB", kilobytes / 1000 }' "$work/memory"
}

# paired ratio|difference: reads lines of two measurements. Prints how the second differs from the
# first on average, with the 95% interval of that, and the mean of the first.
paired() {
  awk -v kind="$1" '
    function percent(log_ratio) { return 100 * (exp(log_ratio) - 1) }

    {
      change = (kind == "ratio") ? log($2 / $1) : $2 - $1
      sum += change
      sum_of_squares += change * change
      sum_of_firsts += $1
    }

    END {
      pairs = NR
      freedom = pairs - 1
      mean = sum / pairs
      variance = (sum_of_squares - pairs * mean * mean) / freedom
      # The 97.5% point of the t distribution, as a series in its degrees of freedom.
      t = 1.96 + 2.37 / freedom + 2.82 / freedom / freedom
      margin = t * sqrt(variance / pairs)
      low = mean - margin
      high = mean + margin

      if (kind == "ratio") {
        printf "%+.2f%% (%+.2f%% to %+.2f%%)", percent(mean), percent(low), percent(high)
      } else {
        printf "%+.2f (%+.2f to %+.2f)", mean, low, high
      }
      printf " on %.2f, %d pairs\n", sum_of_firsts / pairs, pairs
    }'
}

# mean_of COMMAND...: runs hyperfine or armbench, and prints the first mean of its JSON in ms.
mean_of() {
  "$@" 2> /dev/null | awk '
    /"mean":/ && !found {
      seconds = $2
      print 1000 * seconds
      found = 1
    }'
}

# in_turn ROUNDS FIRST SECOND: prints what two command lines print, side by side, once a round.
# They take turns to start, so that a drift of the machine favours neither.
in_turn() {
  local rounds=$1 first=$2 second=$3 round from_first from_second
  for round in $(seq "$rounds"); do
    if [ $((round % 2)) -eq 0 ]; then
      from_first=$(eval "$first")
      from_second=$(eval "$second")
    else
      from_second=$(eval "$second")
      from_first=$(eval "$first")
    fi
    echo "$from_first $from_second"
  done
}

# stand_in_board: makes $work/board, a stand-in for /sys with 3 clusters and 7 thermal zones.
stand_in_board() {
  local slowest_khz=408000 fastest_khz=1800000 policy zone folder file
  for policy in 0 4 6; do
    folder=$work/board/devices/system/cpu/cpufreq/policy$policy
    mkdir -p "$folder"
    echo "$slowest_khz $fastest_khz" > "$folder/scaling_available_frequencies"
    echo "$slowest_khz" > "$folder/scaling_min_freq"
    for file in scaling_max_freq scaling_cur_freq cpuinfo_cur_freq; do
      echo "$fastest_khz" > "$folder/$file"
    done
  done

  for zone in 0 1 2 3 4 5 6; do
    folder=$work/board/class/thermal/thermal_zone$zone
    mkdir -p "$folder"
    echo 40000 > "$folder/temp"
  done
}

# use_real_armcl: moves to the ARMBENCH_HOME in the cache, whose build of ArmCL the tests share, and
# adds the instance armcl-here. Call it in a subshell, so that the next figure is not moved too.
use_real_armcl() {
  export ARMBENCH_HOME=$CACHE/armcl-home
  ARMBENCH=$armbench scripts/armcl-here.sh --set extra_cxx_flags=-O0 > /dev/null
}
