# shellcheck shell=dash
# A GPU that sleeps when idle is kept awake, so that the kernel's count of its changes means a dip.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

POWER=$GPU/device/power

is_asleep() { grep -qx suspended "$POWER/runtime_status"; }

echo 1 > "$RIG/gpu_sleeps"
eventually is_asleep || fail "the GPU does not sleep"
before=$(clocks)

expect 0 armbench benchmark p --repetitions 1 --env "DO=grep -qx active $POWER/runtime_status"
back_to "$before"

# The dip is over so soon that a sample seldom sees it.
cat > /tmp/dip << 'END'
echo 200000000 > $GPU/max_freq
until grep -qx 200000000 $GPU/cur_freq; do :; done
echo 800000000 > $GPU/max_freq
sleep 0.3
END
expect 4 armbench benchmark p --repetitions 1 --retries 0 --env 'DO=sh /tmp/dip'
said 'ff9a0000.gpu left its pin'

# The journal has the setting too.
start_waiting armbench
kill -STOP "$running"
kill -9 "$(guardian)" "$running"
same "$(cat "$POWER/control")" on
expect 0 armbench clocks restore
back_to "$before"
eventually is_asleep || fail "the GPU was left awake"
