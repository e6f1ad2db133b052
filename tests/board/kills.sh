# shellcheck shell=dash
# Kills armbench at seeded random moments of a benchmark. The clocks must come back each time.
# /payload/settings gives KILLS and SEED.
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

# plan_kills CENTISECONDS: prints a line for each kill, with its delay in seconds and its victims.
plan_kills() {
  awk -v seed="$SEED" -v kills="$KILLS" -v centiseconds="$1" '
    BEGIN {
      choices = split("armbench armbench group guardian-too", victims, " ")
      srand(seed)
      for (planned = 0; planned < kills; planned++) {
        delay = rand() * centiseconds / 100
        choice = 1 + int(rand() * choices)
        printf "%.3f %s\n", delay, victims[choice]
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

unusual_limits
before=$(clocks)

# One undisturbed benchmark shows over what time the kills must be spread.
start=$(centiseconds)
start_benchmark
wait "$benchmark" || fail "a whole run does not pass"
plan_kills $(($(centiseconds) - start)) > /tmp/kills

while_pinned=0
needed_journal=0
slowest=0
while read -r delay victims; do
  start_benchmark
  sleep "$delay"
  if [ -e "$JOURNAL" ]; then
    while_pinned=$((while_pinned + 1))
  fi

  # The benchmark may have ended by itself, so a kill may find no process.
  kill_victims "$victims" 2> /dev/null
  killed_at=$(centiseconds)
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

  same "$(clocks)" "$before" "after kill $victims at $delay s"
  if [ -e "$JOURNAL" ]; then
    fail "a journal outlived a kill after $delay s"
  fi
done < /tmp/kills

if [ "$while_pinned" -eq 0 ]; then
  fail "no kill came while the clocks were changed"
fi
echo "$KILLS kills, all restored: $while_pinned came while clocks were changed," \
  "and $needed_journal needed the journal."
echo "From kill to restored with no process left: at most ${slowest}0 ms."
