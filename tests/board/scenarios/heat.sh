# shellcheck shell=dash disable=SC2016 # the program expands these
# Heat during a run: a dip is retried, and lasting heat gives no figure.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

before=$(clocks)

# Heat during the first repetition is seen, and that repetition is made up for.
# It lasts longer than the 5 seconds that samples may be apart, so its peak is seen too.
cat > /tmp/heat-once << 'END'
if [ ! -e /tmp/once ]; then
  touch /tmp/once
  sh /tmp/heat
  sleep 6
  sh /tmp/cool
fi
END
expect 0 armbench benchmark p --repetitions 2 --env 'DO=sh /tmp/heat-once'
said 'Repetition 1 was throttled'
said '2 clean, 1 throttled'
said 'up to 92.0 C'
back_to "$before"

# A dip that is over long before the first sample shows in the kernel's counters.
expect 4 armbench benchmark p --repetitions 1 --retries 0 \
  --env 'DO=echo 600000000 > $GPU/max_freq; echo 800000000 > $GPU/max_freq'
said 'ff9a0000.gpu left its pin'

# Heat that stays gives no figure.
expect 4 armbench benchmark p --repetitions 1 --retries 1 --env 'DO=sh /tmp/heat'
said 'no repetition was clean'
if has_said 'wall time'; then
  fail "a throttled run gave a figure"
fi

# The board is still hot, so --cooldown waits. It cools only once armbench has read the temperature.
{
  eventually has_said 'to cool from'
  sh /tmp/cool
} &
expect 0 armbench benchmark p --repetitions 1 --cooldown 41C
said 'to cool from 92.0 C'
wait
back_to "$before"
