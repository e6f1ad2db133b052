# shellcheck shell=bash
# Sourced by each scenario, inside a network namespace of its own. scripts/remote-test.sh sets the variables.
set -u
[ "$(ip -o link | grep -c ' state UP')" = 0 ] || { echo "run this with scripts/remote-test.sh" >&2; exit 1; }
ip link set lo up
# Slurm's name lookups need a second address.
ip addr add 127.0.0.2/8 dev lo
WORK=$(mktemp -d) daemons=()
cd "$WORK" || exit 1
mkdir -p sys home bin tmp programs/p
cp -r "$AGENTS" home/agents
ln -s "$ARMBENCH" bin/armbench
export ARMBENCH_HOME=$WORK/home ARMBENCH_SYSFS=$WORK/sys TMPDIR=$WORK/tmp PATH=$WORK/bin:$PATH:/usr/sbin
cat > programs/p/program.toml << 'END'
[commands.main]
executable = "sh"
args = ["-c", "${DO}", "sh"]
env = { DO = "true" }
END

clean_up() {
  ip link set lo up
  [ ! -d "$WORK/board" ] || "$ROOT/tests/board/rig/stop.sh" "$WORK/board"
  [ ${#daemons[@]} -eq 0 ] || { scancel --partition=p; eventually queue_is_empty; kill "${daemons[@]}"; wait "${daemons[@]}"; }
  rm -rf "$WORK"
}
trap clean_up EXIT
trap 'exit 1' INT TERM

fail() {
  echo "FAILED at line ${BASH_LINENO[-2]}: $*"
  cat out err 2> /dev/null | tail -n 40
  exit 1
}

# expect CODE COMMAND...: its stdout goes to `out` and its stderr to `err`.
expect() {
  local wanted=$1 code=0
  shift
  "$@" > out 2> err || code=$?
  [ $code -eq "$wanted" ] || fail "exit $code, not $wanted: $*"
}

# in_background COMMAND...: sets $host to its process id. `ends CODE` waits for it.
in_background() {
  rm -f out err
  "$@" > out 2> err &
  host=$!
}

ends() {
  local code=0
  wait "$host" || code=$?
  [ $code -eq "$1" ] || fail "it ended with $code, not $1"
}

has_said() { grep -qs -e "$1" out err; }
said() { has_said "$1" || fail "it did not say: $1"; }
same() { [ "$1" = "$2" ] || fail "got '$1', wanted '$2'"; }
field() { same "$(jq -cr "$1" out)" "$2"; }

eventually() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    [ $SECONDS -lt $deadline ] || fail "gave up waiting for: $*"
    sleep 0.2
  done
}

start_board() {
  "$ROOT/tests/board/rig/start.sh" "$BOARD" "$WORK/board" || fail "the board did not start"
  PATH=$WORK/board/bin:$PATH
  expect 0 armbench target add ssh ssh://board
  expect 0 armbench target add adb "adb://$(cat board/adb_serial)"
  BEFORE=$(limits)
}

LIMITS='cat /sys/devices/system/cpu/cpufreq/policy?/scaling_m??_freq /sys/class/devfreq/*.gpu/m??_freq | xargs'
# shellcheck disable=SC2029 # it is meant to expand here
limits() { ssh board "$LIMITS"; }
is_pinned() { [ "$(limits)" != "$BEFORE" ]; }
is_restored() { [ "$(limits)" = "$BEFORE" ]; }

queue_is_empty() { [ -z "$(squeue -h)" ]; }
nodes_are_idle() { [ "$(timeout 5 sinfo -hN -o %T 2> /dev/null | xargs)" = "idle idle" ]; }
jobs_run() { [ "$(squeue -h -t running | wc -l)" = "$1" ]; }

# One controller, and the nodes n1 and n2 in the partition p.
start_slurm() {
  local d=$WORK/slurm node
  mkdir -p "$d"/{state,n1,n2}
  export SLURM_CONF=$d/slurm.conf
  printf '%s\n' ClusterName=test 'SlurmctldHost=localhost(127.0.0.1)' SlurmUser=root AuthType=auth/none CredType=cred/none \
    "StateSaveLocation=$d/state" "SlurmctldPidFile=$d/ctld.pid" "SlurmdSpoolDir=$d/%n" "SlurmdPidFile=$d/%n.pid" \
    ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none MailProg=/bin/true SelectType=select/cons_tres \
    SelectTypeParameters=CR_CPU SchedulerParameters=batch_sched_delay=0 SlurmdParameters=config_overrides \
    'NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=2' \
    'NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=2' \
    'PartitionName=p Nodes=n1,n2 Default=YES State=UP' > "$SLURM_CONF"
  slurmctld -D > "$d/ctld.log" 2>&1 &
  daemons+=($!)
  eventually sh -c 'ss -Hltn | grep -q :6817'
  for node in n1 n2; do
    slurmd -D -N $node > "$d/$node.log" 2>&1 &
    daemons+=($!)
  done
  eventually nodes_are_idle
}
