# shellcheck shell=bash disable=SC2016 # the target expands these
# Every command, over both links.
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"

start_board
add_opencl_program

for link in ssh adb; do
  # Doctor reports on the board, and not on this machine.
  expect 0 armbench doctor --target "$link"
  said 'CPU clocks.*policy0, policy2'

  # So do its snapshot and its self-test. The emulated board's speed does not follow its clocks.
  expect 0 armbench doctor --target "$link" --snapshot board.tar.gz
  expect 0 env ARMBENCH_SYSFS=board.tar.gz armbench clocks show
  said '^policy2 .* 1608 1800'
  expect 4 armbench doctor --target "$link" --self-test
  said '^restoring  *yes'

  # Awkward arguments arrive whole, stdout stays apart from stderr, and the exit code comes back.
  expect 1 armbench run p --target "$link" --env 'DO=printf "[%s]" "$@"; echo live >&2; exit 3' \
    -- "a b'\$c" '"' '' '*'
  same "$(cat out)" "[a b'\$c][\"][][*]"
  said 'exited with code 3'

  # A benchmark pins the board's clocks, as its program sees, and restores them.
  expect 0 armbench benchmark p --target "$link" --json --repetitions 2 \
    --cpu-freq 816MHz --gpu-freq min --env "DO=$LIMITS"
  field '[.clocks.state, .clocks.restored, .machine.arch, .target.name]' \
    "[\"pinned\",true,\"aarch64\",\"$link\"]"
  run=$(jq -r .id out)
  same "$(cat "results/$run/repetition-2.stdout")" '816000 816000 816000 816000 200000000 200000000'
  is_restored || fail "not restored"

  # A pin by hand outlasts the command that made it.
  expect 0 armbench clocks pin --target "$link" --cpu-freq min
  is_pinned || fail "not pinned"
  expect 0 armbench clocks restore --target "$link"
  is_restored || fail "not restored"

  # The profiler works on the board, and files are sent only once.
  expect 0 armbench run cl --target "$link" --profile --json
  field '.repetitions[0].profile | [.dispatches, .untimed]' '[10,0]'
  expect 0 armbench run cl --target "$link" --profile
  if has_said sending; then
    fail "a second run sent files"
  fi
done

# A built-in program is cross-compiled too.
expect 0 armbench benchmark cpu-baseline --target ssh --repetitions 1 \
  --env TRIAD_MB=3 --env SGEMM_SIZE=64 --json
field '.build.compiler | startswith("aarch64-linux-gnu-gcc")' true

# A sweep takes the GPU's steps from the board, and each point runs at its own.
cat > gpu.toml << 'END'
program = "p"
gpu_freq = "all"
repetitions = 1
env.DO = "cat /sys/class/devfreq/*.gpu/cur_freq"
END
expect 0 armbench sweep gpu.toml --target adb --json
while read -r run step; do
  hertz=$(cat "results/$run/repetition-1.stdout")
  same "$((hertz / 1000000))MHz" "$step"
done < <(jq -r '.points[] | .run + " " + .settings.gpu_freq' out)

# A user with no right to the clocks can still benchmark.
expect 0 armbench benchmark p --target ssh://bench@board --repetitions 1
said 'no right to set clocks'

# No job has left anything on the board.
same "$(ssh board 'find / -xdev -path "*armbench-agent/jobs/*"; find /tmp -path "*/jobs/*"')" ''
