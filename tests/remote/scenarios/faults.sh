# shellcheck shell=bash
# The link is cut or falls silent, and the host is killed, while the clocks are pinned.
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"

WAITS_FOR_GO='echo begun; until [ -e /tmp/go ]; do sleep 0.2; done; rm /tmp/go; echo ended'

# start_benchmark TARGET [OPTION...]: returns once its program runs, with the clocks pinned.
start_benchmark() {
  in_background armbench benchmark p --live --json --repetitions 1 --env "DO=$WAITS_FOR_GO" \
    --target "$@"
  eventually has_said begun
  is_pinned || fail "not pinned"
}

let_program_end() {
  ssh board touch /tmp/go
}

# cut_link ssh|adb: closes the connection that armbench uses.
cut_link() {
  case $1 in
    ssh) ssh -S tmp/armbench-ssh*/s -O exit board ;;
    adb) adb disconnect "$ADB_SERIAL" ;;
  esac
}

adb_is_offline() {
  adb -s "$ADB_SERIAL" get-state 2>&1 | grep -q offline
}

start_board

# adb goes first. Once loopback has been down, adb's server reconnects at times of its own choosing,
# which must not get mixed up with the cut that is made here.
for link in adb ssh; do
  # After a cut, armbench connects again, and no line of output is lost or shown twice.
  start_benchmark "$link"
  cut_link "$link"
  eventually has_said 'trying again'
  let_program_end
  ends 0
  same "$(grep -cx begun err) $(grep -cx ended err)" '1 1'

  # Ctrl-C stops the job, restores the clocks and fetches the result.
  start_benchmark "$link"
  kill -INT "$host"
  ends 130
  field .status interrupted
  is_restored || fail "not restored after Ctrl-C"

  # The job of a killed host goes on, and `target attach` fetches it.
  start_benchmark "$link"
  kill -KILL "$host"
  ends 137
  if [ "$link" = ssh ]; then
    # The killed armbench could not close its shared connection.
    cut_link ssh
    rm -r tmp/armbench-ssh*
  fi
  let_program_end
  eventually is_restored
  expect 0 armbench target attach "$link" --json
  field '[.status, .clocks.restored]' '["passed",true]'

  # With loopback down, nothing arrives and nothing is refused. The host gives up, and the job
  # ends itself because nobody follows it.
  start_benchmark "$link" --unattended 6s
  ip link set lo down
  ends 4
  said "armbench target attach $link"
  ip link set lo up
  eventually is_restored
  expect 4 armbench target attach --json
  field '[.status, .clocks.restored]' '["interrupted",true]'
  said 'no host had followed it for 6s'
done

# After ten seconds of silence, adb lists the device as offline. A run still reaches it.
ip link set lo down
sleep 14
ip link set lo up
if ! adb_is_offline; then
  echo "adb had reconnected by itself"
fi
expect 0 armbench run p --target adb
