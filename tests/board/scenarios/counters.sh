# shellcheck shell=dash disable=SC2016 # the program expands these
# qemu: -icount shift=0,sleep=off
# Counts instructions on the PMUs of both clusters, and gates on them.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

KEEP='--cpu-freq keep --gpu-freq keep'

# `./work N` does N steps. `./work-twice N` does them on a little core, and then on a big one.
cat > work << 'END'
#!/bin/sh
exec awk -v steps="$1" 'BEGIN { for (i = 0; i < steps; i++) sum += i }'
END
cat > work-twice << 'END'
#!/bin/sh
taskset 1 ./work "$1"
taskset 4 ./work "$1"
END
chmod +x work work-twice

# instructions LINE [FLAG...]: prints how many the command line takes.
instructions() {
  local line=$1
  shift
  # shellcheck disable=SC2086 # it is several words
  expect 0 armbench benchmark $KEEP --metric instructions --repetitions 1 --command "$line" "$@" >&2
  sed -n 's/^Counters  *\([0-9]*\) instructions$/\1/p' /tmp/out
}

# near GOT WANTED MESSAGE: they must be within 2% of each other.
near() {
  if [ "${1:-0}" -lt $(($2 * 98 / 100)) ] || [ "${1:-0}" -gt $(($2 * 102 / 100)) ]; then
    fail "$3: got '$1', wanted about $2"
  fi
}

same "$(cat /sys/bus/event_source/devices/armv8*/cpus | xargs)" "0-1 2-3" "the PMUs' CPUs"

# A count is the same on either cluster, and a program that uses both gets the sum.
on_little=$(instructions './work 20000' --cpus little)
[ "${on_little:-0}" -gt 1000000 ] || fail "only '$on_little' instructions"
near "$(instructions './work 20000' --cpus big)" "$on_little" "on the big cluster"
near "$(instructions './work-twice 20000')" $((2 * on_little)) "on both clusters"

# The gate sees 5% more work, and nothing in the same work.
gate="benchmark $KEEP --metric instructions --fail-on-regression --require-verdict"
# shellcheck disable=SC2086 # it is several words
{
  expect 5 armbench $gate --command './work {N}' --vary N=20000,21000
  said 'N=21000 is [45]\.[0-9]% slower than N=20000'
  expect 0 armbench $gate --command './work {N}' --vary N=2000,2000
  said 'is the same as'
}

# Debian's kernel keeps counters from users, and armbench says what to set.
as_bench() {
  su bench -c "ARMBENCH_HOME=/home/bench/a armbench benchmark $KEEP --results-dir /home/bench/r $*"
}
echo 3 > /proc/sys/kernel/perf_event_paranoid
expect 0 as_bench --counters --repetitions 1 --command true
said 'perf_event_paranoid is 3.*sysctl kernel.perf_event_paranoid=2'
expect 2 as_bench --metric instructions --command true
echo 2 > /proc/sys/kernel/perf_event_paranoid
expect 0 as_bench --counters --repetitions 1 --command true
said '[0-9] instructions$'
said '[0-9] cycles$'
