# shellcheck shell=bash disable=SC2016 # the target expands these
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"
# The link is cut or falls silent, and the host is killed, while the clocks are pinned.
start_board
waits='DO=echo begun; until [ -e /tmp/go ]; do sleep 0.2; done; rm /tmp/go; echo ended'
begin() {
  in_background armbench benchmark p --live --json --repetitions 1 --env "$waits" --target "$@"
  eventually has_said begun
  is_pinned || fail "not pinned"
}
cut_ssh() { ssh -S tmp/armbench-ssh*/s -O exit board; }
cut_adb() { adb disconnect "$(cat board/adb_serial)"; }

for link in ssh adb; do
  begin $link
  "cut_$link"
  eventually has_said 'trying again'
  ssh board touch /tmp/go
  ends 0
  same "$(grep -cx begun err) $(grep -cx ended err)" '1 1'

  begin $link
  kill -INT "$host"
  ends 130
  field .status interrupted
  is_restored || fail "not restored after Ctrl-C"

  begin $link
  kill -KILL "$host"
  ends 137
  [ $link = adb ] || { cut_ssh; rm -r tmp/armbench-ssh*; }
  ssh board touch /tmp/go
  eventually is_restored
  expect 0 armbench target attach $link --json
  field '[.status, .clocks.restored]' '["passed",true]'

  # With loopback down, nothing arrives and nothing is refused.
  begin $link --unattended 6s
  ip link set lo down
  ends 4
  said "armbench target attach $link"
  ip link set lo up
  eventually is_restored
  expect 4 armbench target attach --json
  field '[.status, .clocks.restored]' '["interrupted",true]'
  said 'no host had followed it for 6s'
done

# After ten seconds of silence, adb lists the device as offline.
is_offline() { adb -s "$(cat board/adb_serial)" get-state 2>&1 | grep -q offline; }
ip link set lo down
sleep 14
ip link set lo up
is_offline || echo "adb had reconnected by itself"
expect 0 armbench run p --target adb
