# shellcheck shell=dash disable=SC2016
# kill -9 of armbench, of its group, and of the guardian too.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

unusual_limits
before=$(clocks)
for group in '' -; do
  start_waiting armbench
  kill -9 "$group$running"
  back_to "$before"
  eventually is_gone "$(cat started)" || fail "the orphan lives"
done

for next in 'clocks restore' 'benchmark p --repetitions 1'; do
  start_waiting armbench
  kill -STOP "$running"
  kill -9 "$(guardian)" "$running"
  sleep 1
  ! clocks_are "$before" || fail "nothing was left to replay"
  # shellcheck disable=SC2086 # a list of words
  expect 0 armbench $next
  same "$(clocks)" "$before" "after $next"
done
