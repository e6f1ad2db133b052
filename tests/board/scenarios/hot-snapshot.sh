# shellcheck shell=dash disable=SC2016
# A snapshot taken while hot must not make the thermal cap permanent, nor lose a limit below it.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

before=$(clocks)
sh /tmp/heat
[ "$(cat "$P2/scaling_max_freq")" -lt 1800000 ] || fail "the board did not throttle"
expect 4 armbench benchmark p --repetitions 1 --retries 0
said 'heat held policy2'
expect 4 armbench clocks pin
expect 0 armbench benchmark p --repetitions 1 --cpu-freq min --gpu-freq min
sh /tmp/cool
back_to "$before" "the cap outlived the heat"

# The board cools while the pin is on.
sh /tmp/heat
expect 0 armbench benchmark p --repetitions 1 --env 'DO=sh /tmp/cool'
said 'Clocks  *pinned'
back_to "$before"

echo 600000 > "$P2/scaling_max_freq"
sleep 0.5
before=$(clocks)
sh /tmp/heat
expect 4 armbench benchmark p --repetitions 1 --retries 0
sh /tmp/cool
back_to "$before" "a limit below the cap was lost"
