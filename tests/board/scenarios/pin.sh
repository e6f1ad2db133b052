# shellcheck shell=dash disable=SC2016 # the program expands these
# Pins and restores from unusual limits, by a benchmark and by hand.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

# Prints "at", then the clocks of the two clusters and the GPU, and the memory's lower limit.
REPORT='cat $POLICY0/scaling_cur_freq $POLICY2/cpuinfo_cur_freq $GPU/cur_freq $DMC/min_freq'
REPORT="$REPORT | xargs echo at"

# The board's clocks are found, and told apart.
expect 0 armbench clocks show
said '^ff9a0000.gpu  *GPU'
said '^dmc  *memory'
said 'with boost on: 2016'

unusual_limits
before=$(clocks)

# By default the CPUs and the GPU run at their highest steps, and the memory is left alone.
expect 0 armbench benchmark p --require-pinned --repetitions 2 --live --env "DO=$REPORT"
said "at 1416000 1800000 800000000 $(cat "$DMC/min_freq")"
said '2 clean'
same "$(clocks)" "$before" "not restored when armbench exits"

# Each clock takes the step that is asked for, and a failing program does not stop the restore.
expect 1 armbench benchmark p --cpu-freq little=min,big=1608MHz --gpu-freq min --mem-freq max \
  --live --env "DO=$REPORT; exit 1"
said "at 408000 1608000 200000000 $(cat "$DMC/max_freq")"
same "$(clocks)" "$before" "not restored after a failure"

# --cpus big keeps the program on the big cluster.
expect 0 armbench run p --cpus big --env 'DO=grep Cpus_allowed_list /proc/self/status'
said '2-3'

# A pin by hand holds. A benchmark uses its own steps, and then returns to the held ones.
expect 0 armbench clocks pin --cpu-freq 816MHz --gpu-freq 600MHz
held=$(clocks)
same "$(cat "$POLICY2/scaling_cur_freq")" 816000
expect 0 armbench benchmark p --repetitions 1 --live --env "DO=$REPORT"
said 'at 1416000 1800000 800000000'
same "$(clocks)" "$held" "not back at the held pin"
expect 0 armbench clocks restore
same "$(clocks)" "$before"

# With boost on, the boost step is the highest. The kernel works out new limits a moment later.
echo 1 > "$CPU/cpufreq/boost"
sleep 0.5
before=$(clocks)
expect 0 armbench benchmark p --require-pinned --repetitions 1 --live --env "DO=$REPORT"
said 'at 1416000 2016000'
same "$(clocks)" "$before" "not restored with boost on"

# Variants take turns at their own clocks, and one that keeps them finds the user's limits.
LIMITS='cat $POLICY2/scaling_min_freq $POLICY2/scaling_max_freq | xargs echo limits'
expect 0 armbench benchmark p --vary cpu-freq=min --vary cpu-freq=keep --vary cpu-freq=big=1608MHz \
  --repetitions 2 --live --env "DO=$LIMITS"
same "$(grep '^limits' /tmp/out | sort | uniq -c | xargs)" \
  "2 $(sh -c "$LIMITS") 2 limits 1608000 1608000 2 limits 408000 408000"
never_said 'another process'
same "$(clocks)" "$before" "not restored after variants"
