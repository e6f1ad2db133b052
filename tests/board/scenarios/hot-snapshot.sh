# shellcheck shell=dash
# On a hot board the limit files show the thermal cap. Restoring what they showed must not make
# that cap permanent, nor lose a limit below it.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

big_cluster_is_capped() {
  [ "$(cat "$POLICY2/scaling_max_freq")" -lt 1800000 ]
}

before=$(clocks)

# While the board is hot, the highest step cannot be pinned but the lowest can.
sh /tmp/heat
eventually big_cluster_is_capped || fail "the board did not throttle"
expect 4 armbench benchmark p --repetitions 1 --retries 0
said 'heat held policy2'
expect 4 armbench clocks pin
expect 0 armbench benchmark p --repetitions 1 --cpu-freq min --gpu-freq min

# None of the three has left the cap behind as a limit.
sh /tmp/cool
back_to "$before" "the cap outlived the heat"

# The board cools while the pin is on.
sh /tmp/heat
expect 0 armbench benchmark p --repetitions 1 --env 'DO=sh /tmp/cool'
said 'Clocks  *pinned'
back_to "$before"

# The user's own limit is below the cap, and comes back.
change_limit "$POLICY2/scaling_max_freq" 600000
before=$(clocks)
sh /tmp/heat
expect 4 armbench benchmark p --repetitions 1 --retries 0
sh /tmp/cool
back_to "$before" "a limit below the cap was lost"
