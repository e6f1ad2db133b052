# shellcheck shell=dash
# Kills armbench at seeded random moments. /payload/settings gives KILLS and SEED.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh
# shellcheck source=/dev/null
. /payload/settings

# Hundredths of a second since the boot.
now() { read -r uptime _ < /proc/uptime && echo "${uptime%.*}${uptime#*.}"; }
begin() { setsid armbench benchmark p --repetitions 3 --mem-freq max --env 'DO=sleep 0.123' > /dev/null 2>&1 & }
is_quiet() { [ -z "$(pids_of 'armbench|sleep 0.123')" ]; }

unusual_limits
before=$(clocks)
start=$(now)
begin
wait $! || fail "a whole run does not pass"
length=$(($(now) - start))

pinned=0 replayed=0 slowest=0
awk -v seed="$SEED" -v kills="$KILLS" -v span="$length" 'BEGIN { srand(seed); while (kills--) printf "%.3f %d\n", rand() * span / 100, rand() * 4 }' > /tmp/moments
while read -r delay whom; do
  begin
  victim=$!
  sleep "$delay"
  [ ! -e "$JOURNAL" ] || pinned=$((pinned + 1))
  case $whom in
    0 | 1) kill -9 $victim ;;
    2) kill -9 "-$victim" $victim ;;
    3) kill -STOP $victim; guardian | xargs -r kill -9; kill -9 $victim ;;
  esac 2> /dev/null
  start=$(now)
  wait $victim 2> /dev/null
  eventually is_quiet || fail "processes outlived a kill after $delay s"
  if [ "$whom" -eq 3 ]; then
    [ ! -e "$JOURNAL" ] || replayed=$((replayed + 1))
    expect 0 armbench clocks restore
  else
    took=$(($(now) - start))
    [ $took -le $slowest ] || slowest=$took
  fi
  same "$(clocks)" "$before" "after kill $whom at $delay s"
  [ ! -e "$JOURNAL" ] || fail "a journal outlived a kill after $delay s"
done < /tmp/moments
[ $pinned -gt 0 ] || fail "no kill came while the clocks were changed"
echo "$KILLS kills, all restored: $pinned came while clocks were changed, and $replayed needed the journal."
echo "From kill to restored with no process left: at most ${slowest}0 ms."
