# shellcheck shell=dash
# kill -9 of armbench, of its group, and of the guardian too.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

# expect_cleaned_up: the clocks must come back, and the orphaned program must be ended.
expect_cleaned_up() {
  back_to "$before"
  eventually is_gone "$(cat started)" || fail "the orphan lives"
}

# kill_with_guardian: kills a benchmark and its guardian, which leaves the clocks pinned.
kill_with_guardian() {
  start_waiting armbench
  # armbench is stopped first, so that it cannot react to the guardian's death.
  kill -STOP "$running"
  kill -9 "$(guardian)" "$running"

  # Anything that was still going to restore the clocks has time to.
  sleep 1
  if clocks_are "$before"; then
    fail "nothing was left to replay"
  fi
}

unusual_limits
before=$(clocks)

# armbench alone is killed.
start_waiting armbench
kill -9 "$running"
expect_cleaned_up

# Its whole process group is killed.
start_waiting armbench
kill -9 "-$running"
expect_cleaned_up

# With the guardian dead too, `clocks restore` replays the journal.
kill_with_guardian
expect 0 armbench clocks restore
same "$(clocks)" "$before" "after clocks restore"

# So does the next benchmark.
kill_with_guardian
expect 0 armbench benchmark p --repetitions 1
same "$(clocks)" "$before" "after benchmark p --repetitions 1"
