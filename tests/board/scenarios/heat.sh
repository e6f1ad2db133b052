# shellcheck shell=dash disable=SC2016
# Heat during a run: a dip is retried, and lasting heat gives no figure.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

before=$(clocks)
expect 0 armbench benchmark p --repetitions 2 --env 'DO=[ -e /tmp/once ] || { touch /tmp/once; sh /tmp/heat; sleep 6; sh /tmp/cool; }'
said 'Repetition 1 was throttled'
said '2 clean, 1 throttled'
said 'up to 92.0 C'
back_to "$before"

# A dip that is over long before the first sample shows in the kernel's counters.
expect 4 armbench benchmark p --repetitions 1 --retries 0 --env 'DO=echo 600000000 > $GPU/max_freq; echo 800000000 > $GPU/max_freq'
said 'ff9a0000.gpu left its pin'

expect 4 armbench benchmark p --repetitions 1 --retries 1 --env 'DO=sh /tmp/heat'
said 'no repetition was clean'
! grep -q 'wall time' /tmp/out || fail "a throttled run gave a figure"
(sleep 3; sh /tmp/cool) &
expect 0 armbench benchmark p --repetitions 1 --cooldown 41C
said 'to cool from 92.0 C'
wait
back_to "$before"
