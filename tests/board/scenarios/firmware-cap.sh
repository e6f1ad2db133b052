# shellcheck shell=dash disable=SC2016
# A firmware cap, which only cpuinfo_cur_freq shows.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

before=$(clocks)
expect 0 armbench benchmark p --repetitions 1 --env 'DO=[ -e /tmp/once ] || { touch /tmp/once; echo 600000 > $RIG/fw_cap_khz; sleep 6; echo 0 > $RIG/fw_cap_khz; sleep 1; }'
said 'Repetition 1 was throttled: .*ran at 600 MHz'

echo 600000 > "$RIG/fw_cap_khz"
expect 4 armbench benchmark p --repetitions 1
said 'no repetition was clean'
expect 0 armbench benchmark p --repetitions 1 --cpu-freq min
back_to "$before"
