# shellcheck shell=dash
# The CPU time that armbench and its guardian use while a pinned program sleeps, as a share of one core.
# Takes the armbench to run; the board or its stand-in must have clocks to pin.
armbench=${1:-/payload/armbench}
cd "$(mktemp -d)" || exit 1
export ARMBENCH_HOME="$PWD/home"
cat > program.toml << 'END'
commands.rest = { executable = "sleep", args = ["30"] }
END
"$armbench" benchmark --require-pinned --repetitions 1 > /dev/null 2>&1 &
pid=$!
used() {
  grep -ls "^PPid:.$pid\$" /proc/[0-9]*/status | sed 's/status$//' | { echo "/proc/$pid/"; cat; } | while read -r process; do cat "$process"task/*/schedstat; done |
    awk -v now="$(cut -d' ' -f1 /proc/uptime)" '{ sum += $1 } END { printf "%f %s", sum / 1e9, now }'
}
sleep 6
before=$(used)
sleep 20
echo "$before $(used)" | awk '{ printf "watching: %.3f%% of a core\n", 100 * ($3 - $1) / ($4 - $2) }'
wait $pid && rm -r "$PWD"
