# shellcheck shell=dash
# doctor --self-test and --snapshot. Time counts instructions here, so the host's load moves no timing.
# qemu: -icount shift=2,sleep=off
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

request_widest_limits
before=$(requests)

# Here a clock does not change the speed, and the self-test must not say that it does.
expect 4 armbench doctor --self-test
said '^policy0  *NO '
said '^policy2  *NO '
said '^ff9a0000.gpu  *untested '
said '^dmc  *NO '
said '^holding  *yes '
said '^restoring  *yes '
same "$(requests)" "$before"

# The snapshot shows what the board does, and can be pinned in its place.
echo powersave | tee "$POLICY0/scaling_governor" "$POLICY2/scaling_governor" > /dev/null
sleep 1
expect 0 armbench doctor --snapshot /tmp/board.tar.gz
same "$(ARMBENCH_SYSFS=/tmp/board.tar.gz armbench clocks show | grep -v ARMBENCH_SYSFS | xargs)" \
  "$(armbench clocks show | xargs)"
expect 0 env ARMBENCH_SYSFS=/tmp/board.tar.gz armbench benchmark p --require-pinned

# Now the speed follows. With a floor, the little cluster's minimum moves by itself.
echo schedutil > "$POLICY2/scaling_governor"
echo 1 > "$RIG/floor"
echo 1 > "$RIG/slow"
expect 4 armbench doctor --self-test
said '^policy0  *yes '
said '^policy2  *yes '
said '^restoring  *yes '
same "$(requests)" "$before"
