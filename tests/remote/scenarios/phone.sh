# shellcheck shell=bash disable=SC2016 # the board expands these
# A phone that is not rooted, as far as one can be had: the real adb, mksh, toybox and kernel, the static
# agent, and stand-ins for Android's services. There is no bionic and no SELinux.
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"

CPU_LIMITS='cat /sys/devices/system/cpu/cpufreq/policy?/scaling_m??_freq | xargs'

# power_calls: prints and forgets what the mode was set to.
power_calls() {
  ssh board 'xargs < /data/power/calls; : > /data/power/calls'
}

# signal_agents SIGNAL: sends it to all of the agent's processes on the board, its guardian included.
signal_agents() {
  # shellcheck disable=SC2029 # it is meant to expand here
  ssh board "kill -$1 \$(pidof \$(ls /data/local/tmp/armbench/agents))"
}

start_board
tar -c -C "$PHONE_TOOLS" . -C "$ROOT/tests/remote/phone" . |
  ssh board 'mkdir /phone && cd /phone && tar -x && chmod 755 . && ./install' || fail "no phone"

# This adbd is root, and a phone's is the user `shell`.
mkdir phone-bin
cat > phone-bin/adb << END
#!/bin/bash
adb=("$WORK/board/bin/adb" "\$1" "\$2")
quoted() { printf "'%s'" "\${1//\\'/\\'\\\\\\'\\'}"; }
case \$3 in
  shell) exec "\${adb[@]}" shell "as-shell \$(quoted "\$4")" ;;
  push) "\${adb[@]}" push "\$4" "\$5" && exec "\${adb[@]}" shell 'chown -R bench /data/local/tmp/*' ;;
  *) exec "$WORK/board/bin/adb" "\$@" ;;
esac
END
chmod +x phone-bin/adb
PATH=$WORK/phone-bin:$PATH
unset ANDROID_NDK ANDROID_NDK_HOME ANDROID_NDK_ROOT

# Doctor knows the phone, and its advice suits one.
expect 0 armbench doctor --target adb
said 'Acme Phone 5'
said ANDROID_NDK
said 'not rooted'
said 'access to /sys/.* is denied; `adb root`'
if has_said 'sudo\|apt \|ocl-icd\|board profile\|build-on-target'; then
  fail "that is advice for Debian"
fi

# The mode holds the clocks during a benchmark, as its program sees, and no longer.
expect 0 armbench benchmark p --target adb --json --repetitions 2 --require-pinned --cooldown 50 \
  --env "DO=$CPU_LIMITS"
field '.clocks | [.state, .fixed_performance_mode, .restored, [.domains[].hz]]' \
  '["pinned",true,true,[1416000000,1800000000]]'
field '[.machine.board, .machine.os, .repetitions[0].temperature.max_c]' \
  '["Acme Phone 5","Android 11 (TEST.1)",41.5]'
same "$(cat "results/$(jq -r .id out)/repetition-2.stdout")" '1416000 1416000 1800000 1800000'
same "$(power_calls)" 'true false'
is_restored || fail "not restored"

# It cannot give a chosen clock, and is not used beside `keep`.
expect 4 armbench benchmark p --target adb --cpu-freq 816MHz
said 'adb root'
expect 0 armbench benchmark p --target adb --repetitions 1 --gpu-freq keep
said 'unpinned clocks.*not rooted'
same "$(power_calls)" ''

# A vendor may ignore it.
ssh board 'touch /data/power/ignored'
expect 0 armbench benchmark p --target adb --json --repetitions 1
field '.clocks | [.state, .fixed_performance_mode]' '["unpinned",null]'
said 'limits stay at 408 to 1416'
same "$(power_calls)" 'true false'
ssh board 'rm /data/power/ignored'

# Android's own word that it throttles spoils a repetition.
expect 4 armbench benchmark p --target adb --repetitions 1 --env 'DO=echo 3 > /data/power/status'
said 'thermal status "severe"'
ssh board 'echo 0 > /data/power/status; : > /data/power/calls'

# A mode that was on before stays on.
expect 0 armbench clocks pin --target adb
expect 0 armbench benchmark p --target adb --repetitions 1 --require-pinned
same "$(power_calls)" true
expect 0 armbench clocks restore --target adb
is_restored || fail "not restored after a hold"

# Ctrl-C turns it off.
set -m
in_background armbench benchmark p --target adb --env 'DO=sleep 100'
set +m
eventually is_pinned
kill -INT "$host"
ends 130
is_restored || fail "not restored after Ctrl-C"

# If all of the agent is killed, the journal has it turned off.
in_background armbench benchmark p --target adb --env 'DO=sleep 100'
eventually is_pinned
signal_agents STOP
signal_agents KILL
ends 4
is_pinned || fail "nothing was left to restore"
expect 0 armbench clocks restore --target adb
is_restored || fail "not restored from the journal"

# Without an NDK, a static program runs, and a dynamic one is refused before it is built.
expect 0 armbench benchmark cpu-baseline --target adb --repetitions 1 --env TRIAD_MB=3 --env SGEMM_SIZE=64
add_opencl_program
expect 3 armbench run cl --target adb
said 'glibc, which Android does not have'
said ANDROID_NDK

# A folder may have any name.
expect 0 armbench target add odd "adb://$ADB_SERIAL" --dir "/data/local/tmp/a b'c"
expect 0 armbench run p --target odd --env 'DO=echo here'
same "$(cat out)" here
