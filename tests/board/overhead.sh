# shellcheck shell=dash
# Prints the CPU time that armbench and its helpers use while a pinned program sleeps, as a share of
# one core. The board, or its stand-in, must have clocks to pin.
#   sh overhead.sh [ARMBENCH]
armbench=${1:-/payload/armbench}

# The program sleeps for 30 seconds, and only the middle of that is measured.
SECONDS_TO_SETTLE=6
SECONDS_MEASURED=20

# family_of PID: prints the folders in /proc of that process and of all that descend from it.
family_of() {
  echo "/proc/$1"
  grep -ls "^PPid:.$1\$" /proc/[0-9]*/status | cut -d/ -f3 | while read -r child; do
    family_of "$child"
  done
}

# sample PID: prints the seconds for which the threads of its family have run, and the uptime.
sample() {
  local process
  for process in $(family_of "$1"); do
    cat "$process"/task/*/schedstat
  done | awk -v uptime="$(cut -d' ' -f1 /proc/uptime)" '
    { nanoseconds += $1 }
    END { printf "%f %s", nanoseconds / 1e9, uptime }'
}

cd "$(mktemp -d)" || exit 1
export ARMBENCH_HOME="$PWD/home"
echo 'commands.rest = { executable = "sleep", args = ["30"] }' > program.toml
"$armbench" benchmark --require-pinned --repetitions 1 > /dev/null 2>&1 &
benchmark=$!

sleep "$SECONDS_TO_SETTLE"
first=$(sample "$benchmark")
sleep "$SECONDS_MEASURED"
second=$(sample "$benchmark")
echo "$first $second" | awk '{
  running = $3 - $1
  elapsed = $4 - $2
  printf "watching: %.3f%% of a core\n", 100 * running / elapsed
}'

wait "$benchmark" || exit
rm -r "$PWD"
