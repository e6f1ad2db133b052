# shellcheck shell=dash
# A Jetson's power mode and its over-current events.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

# nvpmodel writes the upper limits, and notes the mode.
mkdir -p /var/lib/nvpmodel
echo pmode:0001 > /var/lib/nvpmodel/status
echo '< POWER_MODEL ID=1 NAME=MODE_15W >' > /etc/nvpmodel.conf
request_widest_limits
change_limit "$POLICY2/scaling_max_freq" 1608000
change_limit "$GPU/max_freq" 600000000
before=$(requests)

expect 0 armbench benchmark p --repetitions 1
said 'pinned: policy0 1416 MHz, policy2 1608 MHz, ff9a0000.gpu 600 MHz'
said 'within the power mode MODE_15W'

expect 0 armbench benchmark p --repetitions 1 --gpu-freq uncapped
said 'policy2 1608 MHz, ff9a0000.gpu 800 MHz'
said "leaves the board's power mode"
same "$(requests)" "$before"

# A thermal cap hides the mode's limit, so that clock is left alone.
sh /tmp/heat
armbench benchmark p --repetitions 1 --retries 0 > /tmp/out 2>&1
said 'heat hides the limit of its power mode'
sh /tmp/cool
same "$(requests)" "$before" "heat cost the power mode"

echo 27000 > "$RIG/oc_events"
expect 0 armbench benchmark p --repetitions 1 --env "DO=echo 27002 > $RIG/oc_events"
said 'warning: the board counted over-current events'
expect 4 armbench benchmark p --repetitions 1 --retries 0 --env "DO=echo 32002 > $RIG/oc_events"
said 'counted 5000 over-current events'
