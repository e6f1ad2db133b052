# shellcheck shell=dash
# Sourced inside the emulated board by each scenario.
set -u
cp /payload/armbench /usr/bin/armbench
export ARMBENCH_HOME=/tmp/home
CPU=/sys/devices/system/cpu P0=/sys/devices/system/cpu/cpufreq/policy0 P2=/sys/devices/system/cpu/cpufreq/policy2
GPU=/sys/class/devfreq/ff9a0000.gpu DMC=/sys/class/devfreq/dmc RIG=/sys/module/rigsoc/parameters
JOURNAL=/run/armbench/journal.json
export P0 P2 GPU DMC RIG CPU
mkdir -p /tmp/scenario/programs/p
chmod 777 /tmp/scenario
cd /tmp/scenario || exit 1
cat > programs/p/program.toml << 'END'
[commands.main]
executable = "sh"
args = ["-c", "${DO}"]
env = { DO = "true" }
END

fail() {
  echo "FAILED: $*"
  cat /tmp/out 2> /dev/null
  exit 1
}

# expect CODE COMMAND...: its output goes to /tmp/out.
expect() {
  local wanted=$1 code=0
  shift
  "$@" > /tmp/out 2>&1 < /dev/null || code=$?
  [ $code -eq "$wanted" ] || fail "exit $code, not $wanted: $*"
}

said() { grep -q -e "$1" /tmp/out || fail "it did not say: $1"; }
same() { [ "$1" = "$2" ] || fail "${3:-values differ}: got '$1', wanted '$2'"; }

# Every file that armbench could change, on one line.
clocks() {
  cat $P0/scaling_min_freq $P0/scaling_max_freq $P2/scaling_min_freq $P2/scaling_max_freq $GPU/min_freq $GPU/max_freq \
    $DMC/min_freq $DMC/max_freq $P0/scaling_governor $P2/scaling_governor $GPU/governor $DMC/governor $CPU/cpufreq/boost $CPU/online \
    /sys/class/thermal/thermal_zone0/mode 2>&1 | xargs
}

# eventually COMMAND...: the kernel applies limits late, and an emulated one is slow.
eventually() {
  local tries=0
  until "$@"; do
    tries=$((tries + 1))
    [ $tries -lt 300 ] || return 1
    sleep 0.1
  done
}

clocks_are() { [ "$(clocks)" = "$1" ]; }
back_to() { eventually clocks_are "$1" || same "$(clocks)" "$1" "${2:-not restored}"; }

unusual_limits() {
  echo 1008000 > $P0/scaling_max_freq
  echo 600000 > $P0/scaling_min_freq
  echo 1200000 > $P2/scaling_max_freq
  echo 1200000 > $P2/scaling_min_freq
  echo 600000000 > $GPU/max_freq
  echo 400000000 > $GPU/min_freq
  sleep 0.5
}

# Cooling moves one step for each change of temperature, so these are ramps.
cat > /tmp/heat << END
for t in 80 85 88 90 92; do echo \${t}000 > $RIG/temp; sleep 0.3; done
END
cat > /tmp/cool << END
t=60
while grep -qv '^0\$' /sys/class/thermal/cooling_device*/cur_state || [ \$t -gt 40 ]; do
  t=\$((t > 20 ? t - 2 : 40)); echo \${t}000 > $RIG/temp; sleep 0.15
done
END

# Starts a benchmark that runs until /tmp/scenario/go exists, in a session of its own. Sets $running.
start_waiting() {
  rm -f go started
  setsid "$@" benchmark p --repetitions 1 --env 'DO=echo $$ > /tmp/scenario/started; until [ -e /tmp/scenario/go ]; do sleep 0.1; done' > /tmp/waiting.out 2>&1 < /dev/null &
  running=$!
  eventually test -s started || { cat /tmp/waiting.out; fail "the benchmark did not start"; }
}

# This busybox has no pgrep.
pids_of() { ps -o pid,stat,args | awk -v wanted="$1" '$2 !~ /^Z/ && $3 != "awk" && ($3 " " $4) ~ wanted { print $1 }'; }
guardian() { pids_of 'armbench[^ ]* (own-)?guardian$'; }
is_gone() { ! grep -qs ') [^Z] ' "/proc/$1/stat"; }
export JOURNAL running=
