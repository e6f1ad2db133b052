# shellcheck shell=dash
# cpuinfo_cur_freq is noisy. That spoils no repetition, and hides no cap.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

before=$(clocks)
echo 100000 > "$RIG/jitter_khz"

for step in max min; do
  expect 0 armbench benchmark p --repetitions 5 --retries 0 --cpu-freq "$step" --env 'DO=sleep 0.5'
  said 'Clocks  *pinned'
  never_said throttled
done

expect 4 armbench benchmark p --repetitions 1 --retries 0 --env "DO=echo 1200000 > $RIG/fw_cap_khz"
said 'policy2 left its pin at 1800 MHz: it ran at'

# A cap that was there before the pin does not become the baseline.
expect 4 armbench benchmark p --repetitions 1 --retries 0

echo 0 > "$RIG/fw_cap_khz"
echo 0 > "$RIG/jitter_khz"
back_to "$before"
