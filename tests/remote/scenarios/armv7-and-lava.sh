# shellcheck shell=bash
# The armv7 build under qemu-user, and LAVA's formats.
# That build cannot start its helpers there, so it only reads and reports.
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"

EXAMPLE=$ROOT/results/example
UPPER_BOUND_TO_NINE_PLACES='.comparisons[0].ratio_high * 1e9 | round'

armbench_armv7() {
  qemu-arm -L /usr/arm-linux-gnueabihf home/agents/armbench-armv7-unknown-linux-gnueabihf "$@"
}

# check_lava_job FILE: checks it against LAVA's own schema.
check_lava_job() {
  /usr/bin/python3 /usr/share/lava-common/lava-schema.py job --strict "$1"
}

# It parses a real log.
expect 0 armbench_armv7 parse "$ROOT/tests/fixtures/armcl/validation-softmax.log" \
  --json --name softmax
field .counts.passed 32

# Its statistics agree with those of this machine's build.
expect 0 armbench compare "$EXAMPLE" "$EXAMPLE" --json
native=$(jq "$UPPER_BOUND_TO_NINE_PLACES" out)
expect 0 armbench_armv7 compare "$EXAMPLE" "$EXAMPLE" --json
field "$UPPER_BOUND_TO_NINE_PLACES" "$native"

# It exports a signal for each of the 32 tests, and one for the run.
expect 0 armbench_armv7 results export softmax --to lava
same "$(grep -c '^<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=[A-Za-z0-9_.-]* RESULT=pass>$' out)" 33

# LAVA accepts the job in the manual. A misspelt key shows that its check can fail.
expect 0 check_lava_job "$ROOT/docs/how-to/lava-job.yaml"
sed 's/^visibility/visability/' "$ROOT/docs/how-to/lava-job.yaml" > wrong.yaml
expect 1 check_lava_job wrong.yaml
said 'vis.bility'
