# shellcheck shell=dash
# A firmware cap, which only cpuinfo_cur_freq shows.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

before=$(clocks)

# A cap during the first repetition is seen, and that repetition is made up for.
# Only a sample can see it, so it lasts longer than the 5 seconds that samples may be apart.
cat > /tmp/cap-once << 'END'
if [ ! -e /tmp/once ]; then
  touch /tmp/once
  echo 600000 > $RIG/fw_cap_khz
  sleep 6
  echo 0 > $RIG/fw_cap_khz
  sleep 1
fi
END
expect 0 armbench benchmark p --repetitions 1 --env 'DO=sh /tmp/cap-once'
said 'Repetition 1 was throttled: .*ran at 600 MHz'

# A cap that stays spoils every repetition.
echo 600000 > "$RIG/fw_cap_khz"
expect 4 armbench benchmark p --repetitions 1
said 'no repetition was clean'

# A pin below the cap is not disturbed by it.
expect 0 armbench benchmark p --repetitions 1 --cpu-freq min
back_to "$before"
