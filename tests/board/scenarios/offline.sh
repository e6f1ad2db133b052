# shellcheck shell=dash
# A cluster that is offline before a run, or goes offline or online during one.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

BIG_CLUSTER_OFF="echo 0 > $CPU/cpu2/online; echo 0 > $CPU/cpu3/online"
BIG_CLUSTER_ON="echo 1 > $CPU/cpu2/online; echo 1 > $CPU/cpu3/online"

unusual_limits
before=$(clocks)

# An offline cluster is shown as such, and the other clocks are pinned without it.
sh -c "$BIG_CLUSTER_OFF"
expect 0 armbench clocks show
said '^policy2 .*offline'
expect 0 armbench benchmark p --repetitions 1 --require-pinned
said 'pinned: policy0 1416 MHz, ff9a0000.gpu'

# Asking for its clock or its CPUs is refused.
expect 4 armbench benchmark p --cpu-freq policy2=max
expect 2 armbench benchmark p --cpus 2-3

# If it comes online during a repetition, that repetition does not count.
expect 4 armbench benchmark p --repetitions 1 --retries 0 --env "DO=$BIG_CLUSTER_ON"
said 'policy2 came online'
back_to "$before"

# If it goes offline while pinned, it is restored and left offline, however the run ends.
armbench benchmark p --repetitions 1 --env "DO=$BIG_CLUSTER_OFF" > /tmp/out 2>&1
same "$(cat "$CPU/online")" 0-1 "the cluster was left online"
if [ -e "$JOURNAL" ]; then
  fail "the journal still has entries"
fi
sh -c "$BIG_CLUSTER_ON"
back_to "$before" "the pin came back with the cluster"
