# shellcheck shell=bash disable=SC2016 # the target expands these
# A full disk, a wrong architecture, a killed agent and a reboot.
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"

start_board

# A disk on the board that holds the agent and little more, and a program whose input does not fit.
agent_bytes=$(stat -c %s "$AGENTS/armbench-aarch64-unknown-linux-gnu")
disk_bytes=$((agent_bytes + 2 * 1024 * 1024))
# shellcheck disable=SC2029 # the size is known here
ssh board "mkdir /small && mount -t tmpfs -o size=$disk_bytes small /small"
mkdir programs/big
echo 'commands.main = { executable = "true", inputs = ["data"] }' > programs/big/program.toml
head -c "$disk_bytes" /dev/zero > programs/big/data

for url in ssh://board "adb://$ADB_SERIAL"; do
  expect 0 armbench target add small "$url" --dir /small --replace

  # The disk fills while files are sent.
  expect 4 armbench run big --target small
  said 'the disk of small is full'

  # The program's output fills it. Space is held back for the result, so this is a failed run that
  # is fetched like any other.
  expect 1 armbench benchmark p --target small --env "DO=head -c $disk_bytes /dev/zero" --json
  said 'the disk of small is full'
  field .status failed
  is_restored || fail "not restored on a full disk"

  # Neither has left the disk full.
  expect 0 armbench run p --target small
done

# A program for this machine's architecture is refused.
mkdir programs/host
echo 'commands.main.executable = "./true"' > programs/host/program.toml
cp /bin/true programs/host
expect 2 armbench run host --target ssh
said 'is a 64-bit x86 program, and ssh is aarch64'

# With no agent for the board, armbench offers to build one. A 32-bit agent will do too.
mv home/agents agents
expect 4 armbench run p --target ssh
said 'can build one from the source'
tar -C /usr/arm-linux-gnueabihf/lib -ch ld-linux-armhf.so.3 lib{c,m}.so.6 libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1 |
  ssh board tar -C /lib -x
expect 0 armbench run p --target ssh --json --agent agents/armbench-armv7-unknown-linux-gnueabihf
field .machine.word_size 32
mv agents home/agents

# The program kills the agent. What was recorded is fetched, and the guardian restores the clocks.
expect 4 armbench benchmark p --target ssh --env 'DO=kill -KILL $PPID; sleep 30'
said 'armbench was killed there'
said 'what it had recorded is stored as'
eventually is_restored

# The board reboots. If armbench gives up before it is back, `target attach` finds the cause.
expect 4 armbench benchmark p --target ssh --env 'DO=sleep 1; reboot -f'
if ! has_said 'rebooted during it'; then
  expect 4 armbench target attach
fi
said 'rebooted during it'
expect 0 armbench run p --target ssh
