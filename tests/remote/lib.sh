# shellcheck shell=bash
# Sourced by each scenario, inside a network namespace of its own. scripts/remote-test.sh sets:
#   ROOT      the checkout
#   BOARD     the emulated board's files
#   AGENTS    a folder with armbench's builds for Arm
#   ARMBENCH  armbench's build for this machine
#   TOOLCHAINS, PHONE_TOOLS, OLD_GLIBC  zig; mksh and toybox; a system with glibc 2.17
set -u

# Scenarios take loopback down and start daemons that trust anyone, so a real network is refused.
if [ "$(ip -o link | grep -c ' state UP')" != 0 ]; then
  echo "run this with scripts/remote-test.sh" >&2
  exit 1
fi
ip link set lo up
# Slurm's name lookups need a second address.
ip addr add 127.0.0.2/8 dev lo

WORK=$(mktemp -d)
slurm_daemons=()
cd "$WORK" || exit 1
mkdir -p sys home bin tmp programs/p
cp -r "$AGENTS" home/agents
ln -s "$ARMBENCH" bin/armbench
export ARMBENCH_HOME=$WORK/home
export ARMBENCH_SYSFS=$WORK/sys
export TMPDIR=$WORK/tmp
export PATH=$WORK/bin:$PATH:/usr/sbin

# The program p runs the shell line `--env DO=...`, with the arguments after `--` as "$@".
cat > programs/p/program.toml << 'END'
[commands.main]
executable = "sh"
args = ["-c", "${DO}", "sh"]
env = { DO = "true" }
END

# add_opencl_program: the program cl is an OpenCL client with a mock driver, both to be
# cross-compiled for the board. It makes 10 dispatches.
add_opencl_program() {
  cp -r "$ROOT/tests/remote/cl" programs
  cp -r "$ROOT"/tests/opencl/{client,mock}.c /usr/include/CL programs/cl
}

clean_up() {
  ip link set lo up
  if [ -d "$WORK/board" ]; then
    "$ROOT/tests/board/rig/stop.sh" "$WORK/board"
  fi
  if [ ${#slurm_daemons[@]} -gt 0 ]; then
    stop_slurm
  fi
  rm -rf "$WORK"
}
trap clean_up EXIT
trap 'exit 1' INT TERM

## Assertions

# fail WORDS...: ends the scenario, and shows the output of the last command.
# It names the outermost call, which is a line of the scenario itself.
fail() {
  echo "FAILED at line ${BASH_LINENO[-2]}: $*"
  cat out err 2> /dev/null | tail -n 40
  exit 1
}

# expect CODE COMMAND...: it must exit with CODE. Its stdout goes to `out` and its stderr to `err`.
# armbench exits with 1 if the program failed, 2 for wrong usage, and 4 for trouble with the board.
expect() {
  local wanted=$1 code=0
  shift
  "$@" > out 2> err || code=$?
  if [ "$code" -ne "$wanted" ]; then
    fail "exit $code, not $wanted: $*"
  fi
}

# in_background COMMAND...: starts it with the same two files, and sets $host to its process id.
in_background() {
  rm -f out err
  "$@" > out 2> err &
  host=$!
}

# ends CODE: waits for $host, which must exit with CODE. A signal gives 128 plus its number.
ends() {
  local wanted=$1 code=0
  wait "$host" || code=$?
  if [ "$code" -ne "$wanted" ]; then
    fail "it ended with $code, not $wanted"
  fi
}

# has_said REGEX: succeeds if a line of `out` or `err` matches.
has_said() {
  grep -qs -e "$1" out err
}

# said REGEX: a line of `out` or `err` must match.
said() {
  has_said "$1" || fail "it did not say: $1"
}

# same GOT WANTED
same() {
  if [ "$1" != "$2" ]; then
    fail "got '$1', wanted '$2'"
  fi
}

# field FILTER WANTED: jq's FILTER must make WANTED of the JSON in `out`.
field() {
  same "$(jq -cr "$1" out)" "$2"
}

# eventually COMMAND...: it must succeed within a minute.
eventually() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    if [ "$SECONDS" -ge "$deadline" ]; then
      fail "gave up waiting for: $*"
    fi
    sleep 0.2
  done
}

## The emulated board

# A shell line for the board, which prints the lower and upper limit of each cluster and of the GPU.
LIMITS='cat /sys/devices/system/cpu/cpufreq/policy?/scaling_m??_freq'
LIMITS+=' /sys/class/devfreq/*.gpu/m??_freq | xargs'

# start_board: boots it, and adds it twice, as the targets `ssh` and `adb`. From then on, the
# commands ssh and adb reach it too, as the host `board` and the device $ADB_SERIAL.
start_board() {
  "$ROOT/tests/board/rig/start.sh" "$BOARD" "$WORK/board" || fail "the board did not start"
  PATH=$WORK/board/bin:$PATH
  ADB_SERIAL=$(cat board/adb_serial)
  expect 0 armbench target add ssh ssh://board
  expect 0 armbench target add adb "adb://$ADB_SERIAL"
  LIMITS_AT_BOOT=$(limits)
}

limits() {
  # shellcheck disable=SC2029 # it is meant to expand here
  ssh board "$LIMITS"
}

is_pinned() {
  [ "$(limits)" != "$LIMITS_AT_BOOT" ]
}

is_restored() {
  [ "$(limits)" = "$LIMITS_AT_BOOT" ]
}

## Slurm

# start_slurm: starts one controller, and the nodes n1 and n2 in the partition p.
start_slurm() {
  local folder=$WORK/slurm node
  mkdir -p "$folder"/{state,n1,n2}
  export SLURM_CONF=$folder/slurm.conf
  slurm_conf "$folder" > "$SLURM_CONF"

  slurmctld -D > "$folder/ctld.log" 2>&1 &
  slurm_daemons+=($!)
  eventually controller_listens

  for node in n1 n2; do
    slurmd -D -N "$node" > "$folder/$node.log" 2>&1 &
    slurm_daemons+=($!)
  done
  eventually nodes_are_idle
}

# slurm_conf FOLDER: prints the configuration of a cluster that keeps all its files in FOLDER.
slurm_conf() {
  local folder=$1
  cat << END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
StateSaveLocation=$folder/state
SlurmctldPidFile=$folder/ctld.pid
SlurmdSpoolDir=$folder/%n
SlurmdPidFile=$folder/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=2
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=2
PartitionName=p Nodes=n1,n2 Default=YES State=UP
END
}

stop_slurm() {
  scancel --partition=p
  eventually queue_is_empty
  kill "${slurm_daemons[@]}"
  wait "${slurm_daemons[@]}"
}

controller_listens() {
  local default_port=6817
  ss -Hltn | grep -q ":$default_port"
}

nodes_are_idle() {
  [ "$(timeout 5 sinfo -hN -o %T 2> /dev/null | xargs)" = "idle idle" ]
}

queue_is_empty() {
  [ -z "$(squeue -h)" ]
}

# jobs_run COUNT: succeeds if exactly that many jobs are running.
jobs_run() {
  [ "$(squeue -h -t running | wc -l)" = "$1" ]
}
