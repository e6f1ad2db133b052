# shellcheck shell=dash
# Sourced by each scenario inside the emulated board, whose shell and tools are busybox's.
# rig/README.md describes the board.
set -u

# These are exported for the programs that scenarios give to armbench.
export CPU=/sys/devices/system/cpu
export POLICY0="$CPU/cpufreq/policy0"      # the little cluster, 408 to 1416 MHz
export POLICY2="$CPU/cpufreq/policy2"      # the big cluster, 408 to 1800 MHz, or 2016 with boost
export GPU=/sys/class/devfreq/ff9a0000.gpu # 200 to 800 MHz
export DMC=/sys/class/devfreq/dmc          # the memory controller
export RIG=/sys/module/rigsoc/parameters   # the temperature, load and firmware cap to pretend
export JOURNAL=/run/armbench/journal.json
export ARMBENCH_HOME=/tmp/home

cp /payload/armbench /usr/bin/armbench

# The workspace, which any user may write. Its one program, p, runs the shell line `--env DO=...`.
mkdir -p /tmp/scenario/programs/p
chmod 777 /tmp/scenario
cd /tmp/scenario || exit 1
cat > programs/p/program.toml << 'END'
[commands.main]
executable = "sh"
args = ["-c", "${DO}"]
env = { DO = "true" }
END

# `sh /tmp/heat` and `sh /tmp/cool` are files, so that a program can run them too.
# The kernel's cooling moves one step for each change of temperature, so both are ramps.
cat > /tmp/heat << END
for celsius in 80 85 88 90 92; do
  echo \${celsius}000 > $RIG/temp
  sleep 0.3
done
END
cat > /tmp/cool << END
is_capped() { grep -qv '^0\$' /sys/class/thermal/cooling_device*/cur_state; }

celsius=60
while is_capped || [ \$celsius -gt 40 ]; do
  if [ \$celsius -gt 20 ]; then
    celsius=\$((celsius - 2))
  else
    celsius=40
  fi
  echo \${celsius}000 > $RIG/temp
  sleep 0.15
done
END

## Assertions

# fail WORDS...: ends the scenario, and shows the output of the last command.
fail() {
  echo "FAILED: $*"
  cat /tmp/out 2> /dev/null
  exit 1
}

# expect CODE COMMAND...: it must exit with CODE. Its output goes to /tmp/out.
# armbench exits with 1 if the program failed, 2 for wrong usage, and 4 for trouble with the board.
expect() {
  local wanted=$1 code=0
  shift
  "$@" > /tmp/out 2>&1 < /dev/null || code=$?
  if [ "$code" -ne "$wanted" ]; then
    fail "exit $code, not $wanted: $*"
  fi
}

# has_said REGEX: succeeds if a line of /tmp/out matches.
has_said() {
  grep -qs -e "$1" /tmp/out
}

# said REGEX: a line of /tmp/out must match.
said() {
  has_said "$1" || fail "it did not say: $1"
}

# never_said REGEX: no line of /tmp/out may match.
never_said() {
  if has_said "$1"; then
    fail "it said: $1"
  fi
}

# same GOT WANTED [MESSAGE]
same() {
  if [ "$1" != "$2" ]; then
    fail "${3:-values differ}: got '$1', wanted '$2'"
  fi
}

# eventually COMMAND...: succeeds as soon as COMMAND does, or fails after 30 seconds or more.
# The kernel applies limits late, and an emulated one is slow.
eventually() {
  local polls=0
  until "$@"; do
    polls=$((polls + 1))
    if [ "$polls" -ge 300 ]; then
      return 1
    fi
    sleep 0.1
  done
}

## Clocks

# clocks: prints every file that armbench could change, on one line.
clocks() {
  cat "$POLICY0/scaling_min_freq" "$POLICY0/scaling_max_freq" \
    "$POLICY2/scaling_min_freq" "$POLICY2/scaling_max_freq" \
    "$GPU/min_freq" "$GPU/max_freq" \
    "$DMC/min_freq" "$DMC/max_freq" \
    "$POLICY0/scaling_governor" "$POLICY2/scaling_governor" "$GPU/governor" "$DMC/governor" \
    "$GPU/device/power/control" "$CPU/cpufreq/boost" "$CPU/online" /sys/class/thermal/thermal_zone0/mode 2>&1 | xargs
}

# requests: prints what has been written to the limits, which their files do not show. Both clusters
# must be online.
requests() {
  cat "$RIG/requests"
}

# request_widest_limits: a limit that was never written comes back as the lowest or highest step.
# That means the same, but `requests` prints it otherwise.
request_widest_limits() {
  local file
  for file in "$POLICY0"/scaling_m??_freq "$POLICY2"/scaling_m??_freq "$GPU"/m??_freq "$DMC"/m??_freq; do
    case $file in
      *min_freq) steps_of "${file%/*}" | head -n 1 ;;
      *max_freq) steps_of "${file%/*}" | tail -n 1 ;;
    esac > /tmp/step
    cat /tmp/step > "$file"
  done
}

# steps_of FOLDER: prints a clock's steps, one a line.
steps_of() {
  cat "$1"/*available_frequencies | xargs -n 1
}

# use_fast_switching: replaces the cpufreq driver by one that the scheduler drives directly.
use_fast_switching() {
  rmmod cpufreq_dt
  echo 1 > "$RIG/fast_switch"
  echo schedutil | tee "$POLICY0/scaling_governor" "$POLICY2/scaling_governor" > /dev/null
  same "$(cat "$POLICY2/scaling_driver")" rig-fast
}

# clocks_are LINE: succeeds if `clocks` prints LINE.
clocks_are() {
  [ "$(clocks)" = "$1" ]
}

# back_to LINE [MESSAGE]: `clocks` must print LINE soon.
back_to() {
  if ! eventually clocks_are "$1"; then
    same "$(clocks)" "$1" "${2:-not restored}"
  fi
}

# unusual_limits: sets limits that are not the defaults, so that restoring differs from resetting.
unusual_limits() {
  change_limit "$POLICY0/scaling_max_freq" 1008000
  change_limit "$POLICY0/scaling_min_freq" 600000
  change_limit "$POLICY2/scaling_max_freq" 1200000
  change_limit "$POLICY2/scaling_min_freq" 1200000
  change_limit "$GPU/max_freq" 600000000
  change_limit "$GPU/min_freq" 400000000
}

# change_limit FILE VALUE: writes a new limit, and waits until the kernel has applied it.
# FILE need not show VALUE then, since the kernel may round that to a step.
change_limit() {
  local file=$1 value=$2 old_value
  old_value=$(cat "$file")
  echo "$value" > "$file"
  eventually differs_from "$old_value" "$file" || fail "the kernel did not apply $value to $file"
}

# differs_from VALUE FILE
differs_from() {
  [ "$(cat "$2")" != "$1" ]
}

## Processes

# start_waiting ARMBENCH...: starts a benchmark in a session of its own, and sets $running to its
# process id. Its program writes its own id to the file `started`, and waits for the file `go`.
start_waiting() {
  local program='echo $$ > /tmp/scenario/started; until [ -e /tmp/scenario/go ]; do sleep 0.1; done'
  rm -f go started
  setsid "$@" benchmark p --repetitions 1 --env "DO=$program" > /tmp/waiting.out 2>&1 < /dev/null &
  # shellcheck disable=SC2034 # the scenarios use it
  running=$!

  if ! eventually test -s started; then
    cat /tmp/waiting.out
    fail "the benchmark did not start"
  fi
}

# pids_of REGEX: prints the live processes whose command and first argument match.
# This busybox has no pgrep.
pids_of() {
  ps -o pid,stat,args | awk -v wanted="$1" '
    {
      is_zombie = ($2 ~ /^Z/)
      is_this_search = ($3 == "awk")
      command = $3 " " $4
    }
    !is_zombie && !is_this_search && command ~ wanted { print $1 }'
}

# guardian: prints the guardian's process id.
guardian() {
  pids_of 'armbench[^ ]* (own-)?guardian$'
}

# is_gone PID: succeeds if there is no such process, or it is a zombie.
is_gone() {
  ! grep -qs ') [^Z] ' "/proc/$1/stat"
}
