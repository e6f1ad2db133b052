# shellcheck shell=dash
# Kills armbench at seeded random moments of a benchmark. The clocks must come back each time.
# /payload/settings gives KILLS, SEED and QUIRKS. With QUIRKS=yes the board has a floor, noisy
# readings and fast switching, and in half of the benchmarks its big cluster goes offline.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh
# shellcheck source=/dev/null
. /payload/settings

# The odd length tells this program from the sleeps of the test itself.
PROGRAM='sleep 0.123'

# centiseconds: prints the time since the boot.
centiseconds() {
  local uptime
  read -r uptime _ < /proc/uptime
  echo "${uptime%.*}${uptime#*.}"
}

# start_benchmark: starts it in a session of its own, and sets $benchmark to its process id.
start_benchmark() {
  setsid armbench benchmark p --repetitions 3 --mem-freq max --env "DO=$PROGRAM" > /dev/null 2>&1 &
  benchmark=$!
}

# plan_kills CENTISECONDS: prints a line for each kill. It has the delay in seconds, the victims, the
# big cluster's governor, and how long after the first change that cluster goes offline, if it does.
plan_kills() {
  awk -v seed="$SEED" -v kills="$KILLS" -v centiseconds="$1" '
    BEGIN {
      choices = split("armbench armbench group guardian-too", victims, " ")
      srand(seed)
      for (planned = 0; planned < kills; planned++) {
        delay = rand() * centiseconds / 100
        choice = 1 + int(rand() * choices)
        governor = rand() < 0.5 ? "performance" : "schedutil"
        unplugging = rand() < 0.5 ? sprintf("%.3f", rand() * delay) : "never"
        printf "%.3f %s %s %s\n", delay, victims[choice], governor, unplugging
      }
    }'
}

# kill_victims armbench|group|guardian-too
kill_victims() {
  case $1 in
    armbench)
      kill -9 "$benchmark"
      ;;
    group)
      # This early, setsid may not have made the group yet.
      kill -9 "-$benchmark" "$benchmark"
      ;;
    guardian-too)
      # armbench is stopped first, so that it cannot react to the guardian's death.
      kill -STOP "$benchmark"
      guardian | xargs -r kill -9
      kill -9 "$benchmark"
      ;;
  esac
}

no_process_is_left() {
  [ -z "$(pids_of "armbench|$PROGRAM")" ]
}

# unplug_big_cluster SECONDS: waits for the journal first. The floor of a cluster that went offline
# before that stays up, and hides the request from everyone.
unplug_big_cluster() {
  until [ -e "$JOURNAL" ]; do
    [ ! -e /tmp/killed ] || return 0
    sleep 0.02
  done
  sleep "$1"
  echo 0 > "$CPU/cpu2/online"
  echo 0 > "$CPU/cpu3/online"
  : > /tmp/unplugged
}

add_quirks() {
  use_fast_switching
  request_widest_limits
  echo 600000 > "$POLICY0/scaling_min_freq"
  echo 1200000 > "$POLICY0/scaling_max_freq"
  echo 816000 > "$POLICY2/scaling_min_freq"
  echo 1608000 > "$POLICY2/scaling_max_freq"
  change_limit "$GPU/max_freq" 600000000
  echo 1 > "$RIG/floor"
  echo 100000 > "$RIG/jitter_khz"
  echo 1 > "$RIG/gpu_sleeps"
}

# settings: prints all that a user could have set.
settings() {
  echo "$(requests) $(cat "$GPU/device/power/control" "$CPU/online" | xargs)"
}

if [ "$QUIRKS" = yes ]; then
  add_quirks
else
  request_widest_limits
  unusual_limits
fi
before=$(settings)

# One undisturbed benchmark shows over what time the kills must be spread.
start=$(centiseconds)
start_benchmark
wait "$benchmark" || fail "a whole run does not pass"
plan_kills $(($(centiseconds) - start)) > /tmp/kills

while_pinned=0
needed_journal=0
unplugged=0
slowest=0
while read -r delay victims governor unplugging; do
  rm -f /tmp/killed /tmp/unplugged
  if [ "$QUIRKS" = yes ]; then
    echo "$governor" > "$POLICY2/scaling_governor"
    [ "$unplugging" = never ] || unplug_big_cluster "$unplugging" &
  fi
  start_benchmark
  sleep "$delay"
  if [ -e "$JOURNAL" ]; then
    while_pinned=$((while_pinned + 1))
  fi

  # The benchmark may have ended by itself, so a kill may find no process.
  kill_victims "$victims" 2> /dev/null
  killed_at=$(centiseconds)
  : > /tmp/killed
  wait "$benchmark" 2> /dev/null
  eventually no_process_is_left || fail "processes outlived a kill after $delay s"

  # A guardian that lived has restored the clocks by now. Otherwise the next command must.
  if [ "$victims" = guardian-too ]; then
    if [ -e "$JOURNAL" ]; then
      needed_journal=$((needed_journal + 1))
    fi
    expect 0 armbench clocks restore
  else
    took=$(($(centiseconds) - killed_at))
    if [ "$took" -gt "$slowest" ]; then
      slowest=$took
    fi
  fi

  wait
  if [ -e /tmp/unplugged ]; then
    unplugged=$((unplugged + 1))
    same "$(cat "$CPU/online")" 0-1 "a CPU was left online after kill $victims at $delay s"
    echo 1 > "$CPU/cpu2/online"
    echo 1 > "$CPU/cpu3/online"
  fi
  same "$(settings)" "$before" "after kill $victims at $delay s, with $governor, offline at $unplugging"
  if [ -e "$JOURNAL" ]; then
    fail "a journal outlived a kill after $delay s"
  fi
done < /tmp/kills

if [ "$while_pinned" -eq 0 ]; then
  fail "no kill came while the clocks were changed"
fi
echo "$KILLS kills, all restored: $while_pinned came while clocks were changed," \
  "$needed_journal needed the journal, and $unplugged had a cluster go offline."
echo "From kill to restored with no process left: at most ${slowest}0 ms."
