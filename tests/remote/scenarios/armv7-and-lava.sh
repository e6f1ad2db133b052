# shellcheck shell=bash disable=SC2016 # the target expands these
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"
# The static armv7 build under qemu-user. It cannot start its helpers there, so it only reads and reports.
arm() { qemu-arm home/agents/armbench-armv7-unknown-linux-musleabihf "$@"; }
expect 0 arm parse "$ROOT/tests/fixtures/armcl/validation-softmax.log" --json --name softmax
field .counts.passed 32
expect 0 armbench compare "$ROOT/results/example" "$ROOT/results/example" --json
native=$(jq '.comparisons[0].ratio_high * 1e9 | round' out)
expect 0 arm compare "$ROOT/results/example" "$ROOT/results/example" --json
field '.comparisons[0].ratio_high * 1e9 | round' "$native"
expect 0 arm results export softmax --to lava
same "$(grep -c '^<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=[A-Za-z0-9_.-]* RESULT=pass>$' out)" 33

check() { /usr/bin/python3 /usr/share/lava-common/lava-schema.py job --strict "$1"; }
expect 0 check "$ROOT/docs/lava-job.yaml"
sed 's/^visibility/visability/' "$ROOT/docs/lava-job.yaml" > wrong.yaml
expect 1 check wrong.yaml
said 'vis.bility'
