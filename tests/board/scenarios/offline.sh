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

# Nor if it is offline again before the repetition ends.
sh -c "$BIG_CLUSTER_OFF"
expect 4 armbench benchmark p --repetitions 1 --retries 0 --env "DO=$BIG_CLUSTER_ON; sleep 6; $BIG_CLUSTER_OFF"
said 'policy2 came online'
sh -c "$BIG_CLUSTER_ON"

# It does not count either if the cluster is back before the repetition ends. One CPU is a warning.
expect 4 armbench benchmark p --repetitions 1 --retries 0 --env "DO=$BIG_CLUSTER_OFF; $BIG_CLUSTER_ON"
said 'policy2 left its pin'
expect 0 armbench benchmark p --repetitions 1 --env "DO=echo 0 > $CPU/cpu3/online; $BIG_CLUSTER_ON"
said 'CPU 3 went offline'

# If it goes offline while pinned, it is restored and left offline.
expect 4 armbench benchmark p --repetitions 1 --env "DO=$BIG_CLUSTER_OFF"
said 'policy2 left its pin at 1800 MHz: it went offline'
same "$(cat "$CPU/online")" 0-1 "the cluster was left online"
if [ -e "$JOURNAL" ]; then
  fail "the journal still has entries"
fi
sh -c "$BIG_CLUSTER_ON"
back_to "$before" "the pin came back with the cluster"

# A guardian that is killed while it has the cluster awake has journalled that.
start_waiting armbench
sh -c "$BIG_CLUSTER_OFF"
doomed=$(guardian)
kill -9 "$running"
until read -r state < "$CPU/cpu2/online" && [ "$state" = 1 ]; do
  # On a busy machine this shell can miss the moment, which leaves only less to test.
  [ -e "$JOURNAL" ] || break
done
kill -9 "$doomed" 2> /dev/null
expect 0 armbench clocks restore
same "$(cat "$CPU/online")" 0-1 "the woken CPU was left online"
sh -c "$BIG_CLUSTER_ON"
back_to "$before"
