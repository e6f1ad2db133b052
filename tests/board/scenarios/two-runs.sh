# shellcheck shell=dash disable=SC2016
# Two runs at once, of two users.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

before=$(clocks)
start_waiting armbench
expect 4 su bench -c 'ARMBENCH_HOME=/home/bench/a armbench benchmark p --no-wait --results-dir /home/bench/r'
said "pid $running of user root"
ARMBENCH_HOME=/tmp/other armbench benchmark p --repetitions 1 --cpu-freq min > /tmp/out 2>&1 &
second=$!
eventually grep -q 'waiting for the board' /tmp/out || fail "the second run did not wait"
same "$(cat "$P2/scaling_cur_freq")" 1800000
touch go
wait "$running" || fail "the first run failed"
wait $second || fail "the second run failed"
same "$(clocks)" "$before"
