# shellcheck shell=dash
# The GPU's driver hangs with its lock held. Whoever reads its files then stays in the kernel, where
# not even kill -9 reaches.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

cpu_requests() { requests | cut -d' ' -f1-4; }
cpus_are_back() { [ "$(cpu_requests)" = "$cpus_before" ]; }

request_widest_limits
unusual_limits
before=$(requests)
cpus_before=$(cpu_requests)

# The run ends, the CPUs come back, and what could not be restored stays in the journal.
expect 4 armbench benchmark p --repetitions 1 --timeout 1s --env "DO=echo 1 > $RIG/hang; sleep 60"
said 'does not answer'
said 'ff9a0000.gpu is not restored'
cpus_are_back || fail "the CPUs were not restored"

# The board is free, and other commands end too.
expect 0 armbench clocks show
said 'Not answering .*ff9a0000.gpu'
expect 4 armbench clocks restore --no-wait

echo 0 > "$RIG/hang"
expect 0 armbench clocks restore
same "$(requests)" "$before"

# The guardian of a killed run is not held up for good either.
start_waiting armbench
echo 1 > "$RIG/hang"
sleep 1
kill -9 "$running"
eventually cpus_are_back || fail "the CPUs were not restored after a kill"
echo 0 > "$RIG/hang"
expect 0 armbench clocks restore
same "$(requests)" "$before"
