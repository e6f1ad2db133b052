# shellcheck shell=dash
# Two runs at once, of two users.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

before=$(clocks)
start_waiting armbench

# Another user, who will not wait, is told who holds the board.
expect 4 su bench -c \
  'ARMBENCH_HOME=/home/bench/a armbench benchmark p --no-wait --results-dir /home/bench/r'
said "pid $running of user root"

# A run from another ARMBENCH_HOME waits, and leaves the first run's pin alone meanwhile.
ARMBENCH_HOME=/tmp/other armbench benchmark p --repetitions 1 --cpu-freq min > /tmp/out 2>&1 &
second=$!
eventually has_said 'waiting for the board' || fail "the second run did not wait"
same "$(cat "$POLICY2/scaling_cur_freq")" 1800000

# Once the first run ends, the second has its turn.
touch go
wait "$running" || fail "the first run failed"
wait "$second" || fail "the second run failed"
same "$(clocks)" "$before"
