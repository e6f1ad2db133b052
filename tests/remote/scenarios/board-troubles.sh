# shellcheck shell=bash disable=SC2016 # the target expands these
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"
# A full disk, a wrong architecture, a killed agent and a reboot.
start_board
ssh board 'mkdir /small && mount -t tmpfs -o size=14m small /small'
mkdir programs/big programs/host
echo 'commands.main = { executable = "true", inputs = ["data"] }' > programs/big/program.toml
head -c 15M /dev/zero > programs/big/data
echo 'commands.main.executable = "./true"' > programs/host/program.toml
cp /bin/true programs/host
for url in ssh://board "adb://$(cat board/adb_serial)"; do
  expect 0 armbench target add small "$url" --dir /small --replace
  expect 4 armbench run big --target small
  said 'the disk of small is full'
  # Room is held back for the result, so this is a failed run that is fetched like any other.
  expect 1 armbench benchmark p --target small --env 'DO=head -c 20000000 /dev/zero' --json
  said 'the disk of small is full'
  field .status failed
  is_restored || fail "not restored on a full disk"
  expect 0 armbench run p --target small
done

expect 2 armbench run host --target ssh
said 'is a 64-bit x86 program, and ssh is aarch64'
mv home/agents agents
expect 4 armbench run p --target ssh
said 'scripts/dist.sh aarch64-unknown-linux-gnu'
expect 0 armbench run p --target ssh --json --agent agents/armbench-armv7-unknown-linux-musleabihf
field .machine.word_size 32
mv agents home/agents

expect 4 armbench benchmark p --target ssh --env 'DO=kill -KILL $PPID; sleep 30'
said 'armbench was killed there'
said 'what it had recorded is stored as'
eventually is_restored

expect 4 armbench benchmark p --target ssh --env 'DO=sleep 1; reboot -f'
has_said 'rebooted during it' || expect 4 armbench target attach
said 'rebooted during it'
expect 0 armbench run p --target ssh
