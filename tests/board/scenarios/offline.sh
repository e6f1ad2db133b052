# shellcheck shell=dash disable=SC2016
# A cluster that is offline before a run, or goes offline or online during one.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

unusual_limits
before=$(clocks)
down="echo 0 > $CPU/cpu2/online; echo 0 > $CPU/cpu3/online"
up="echo 1 > $CPU/cpu2/online; echo 1 > $CPU/cpu3/online"

sh -c "$down"
expect 0 armbench clocks show
said '^policy2 .*offline'
expect 0 armbench benchmark p --repetitions 1 --require-pinned
said 'pinned: policy0 1416 MHz, ff9a0000.gpu'
expect 4 armbench benchmark p --cpu-freq policy2=max
expect 2 armbench benchmark p --cpus 2-3
expect 4 armbench benchmark p --repetitions 1 --retries 0 --env "DO=$up"
said 'policy2 came online'
back_to "$before"

armbench benchmark p --repetitions 1 --env "DO=$down" > /tmp/out 2>&1
same "$(cat "$CPU/online")" 0-1 "the cluster was left online"
[ ! -e "$JOURNAL" ] || fail "the journal still has entries"
sh -c "$up"
back_to "$before" "the pin came back with the cluster"
