# shellcheck shell=bash disable=SC2016 # the target expands these
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"
# Every command, over both links.
start_board
mkdir programs/cl
cp "$ROOT"/tests/opencl/{client,mock}.c programs/cl
cp -r /usr/include/CL programs/cl
cat > programs/cl/program.toml << 'END'
[build]
commands = [
  ["${CC}", "-I.", '-DLIBRARY="libOpenCL.so"', "client.c", "-o", "${BUILD_DIR}/client"],
  ["${CC}", "-shared", "-fPIC", "mock.c", "-o", "${BUILD_DIR}/libmali.so"],
]
environment = { CC = "cc" }
[commands.main]
executable = "${BUILD_DIR}/client"
env = { LD_LIBRARY_PATH = "${BUILD_DIR}" }
END
printf '%s\n' 'program = "p"' 'gpu_freq = "all"' 'repetitions = 1' 'env.DO = "cat /sys/class/devfreq/*.gpu/cur_freq"' > gpu.toml

for link in ssh adb; do
  expect 0 armbench doctor --target $link
  said 'CPU clocks.*policy0, policy2'
  expect 1 armbench run p --target $link --env 'DO=printf "[%s]" "$@"; echo live >&2; exit 3' -- "a b'\$c" '"' '' '*'
  same "$(cat out)" "[a b'\$c][\"][][*]"
  said 'exited with code 3'

  expect 0 armbench benchmark p --target $link --json --repetitions 2 --cpu-freq 816MHz --gpu-freq min --env "DO=$LIMITS"
  field '[.clocks.state, .clocks.restored, .machine.arch, .target.name]' "[\"pinned\",true,\"aarch64\",\"$link\"]"
  same "$(cat "results/$(jq -r .id out)/repetition-2.stdout")" '816000 816000 816000 816000 200000000 200000000'
  is_restored || fail "not restored"

  expect 0 armbench clocks pin --target $link --cpu-freq min
  is_pinned || fail "not pinned"
  expect 0 armbench clocks restore --target $link
  is_restored || fail "not restored"

  expect 0 armbench run cl --target $link --profile --json
  field '.repetitions[0].profile | [.dispatches, .untimed]' '[10,0]'
  expect 0 armbench run cl --target $link --profile
  ! has_said sending || fail "a second run sent files"
done

expect 0 armbench benchmark cpu-baseline --target ssh --repetitions 1 --env TRIAD_MB=3 --env SGEMM_SIZE=64 --json
field '.build.compiler | startswith("aarch64-linux-gnu-gcc")' true
expect 0 armbench sweep gpu.toml --target adb --json
for point in $(jq -r '.points[] | .run + ":" + .settings.gpu_freq' out); do
  same "$(($(cat "results/${point%:*}/repetition-1.stdout") / 1000000))MHz" "${point#*:}"
done

expect 0 armbench benchmark p --target ssh://bench@board --repetitions 1
said 'no right to set clocks'
same "$(ssh board 'find / -xdev -path "*armbench-agent/jobs/*"; find /tmp -path "*/jobs/*"')" ''
