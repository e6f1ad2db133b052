# shellcheck shell=bash disable=SC2016 # the board expands these
# The three recipes for the board, and then the same board with glibc 2.17.
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"

# add_project NAME FILE: a program with the recipe NAME, whose build FILE is on stdin.
add_project() {
  mkdir "programs/$1"
  cat > "programs/$1/$2"
  printf '#include <stdio.h>\nint main(void) { puts(PROCESSOR); return 0; }\n' > "programs/$1/main.c"
  printf '[build]\nrecipe = "%s"\n[commands.main]\nexecutable = "${BUILD_DIR}/main"\n' "$1" \
    > "programs/$1/program.toml"
}

add_project cmake CMakeLists.txt << 'END'
cmake_minimum_required(VERSION 3.10)
project(main C)
add_executable(main main.c)
target_compile_definitions(main PRIVATE PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")
END
add_project meson meson.build << 'END'
project('main', 'c')
executable('main', 'main.c', c_args: '-DPROCESSOR="@0@"'.format(host_machine.cpu_family()))
END
add_project make Makefile << 'END'
$(OUT)/main: main.c ; $(CC) -DPROCESSOR='"$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))"' $< -o $@
END
add_opencl_program
mkdir home/toolchains
ln -s "$TOOLCHAINS"/ziglang-* home/toolchains
start_board

# Each build system knows which machine it builds for.
for recipe in cmake meson make; do
  expect 0 armbench run "$recipe" --target ssh --json
  field '.build.compiler | startswith("aarch64-linux-gnu-gcc")' true
  same "$(cat "results/$(jq -r .id out)/repetition-1.stdout")" aarch64
done

# No agent needs more than glibc 2.17, and the check of that can fail.
expect 0 "$ROOT/scripts/check-glibc.sh" home/agents/*-gnu*
expect 1 "$ROOT/scripts/check-glibc.sh" home/program-builds/make-*/main
said 'needs GLIBC_2.34'

# From here on, ssh leads into a system that has only glibc 2.17 and a static busybox.
tar -C "$OLD_GLIBC" -ch --ignore-failed-read lib64 2> /dev/null --exclude='*.a' --exclude=gconv --exclude=locale |
  ssh board 'mkdir /old && tar -C /old -x'
ssh board 'cd /old && mkdir -p bin lib proc sys dev tmp root && cp /bin/busybox bin &&
  chroot . /bin/busybox --install -s /bin && ln -s ../lib64/ld-linux-aarch64.so.1 lib &&
  for folder in proc sys dev; do mount -o rbind /$folder $folder; done' || fail "no old system"
mkdir old-bin
cat > old-bin/ssh << END
#!/bin/bash
[ "\${!#}" = board ] && exec $WORK/board/bin/ssh "\$@"
exec $WORK/board/bin/ssh "\${@:1:\$#-1}" "chroot /old \${!#}"
END
chmod +x old-bin/ssh
PATH=$WORK/old-bin:$PATH
rm -r home/program-builds home/agents/*musl

# The agent pins and benchmarks there.
expect 0 armbench benchmark cpu-baseline --target ssh --json --repetitions 1 \
  --env TRIAD_MB=3 --env SGEMM_SIZE=64
field '[.status, .clocks.state, .clocks.restored]' '["passed","pinned",true]'

# Debian's compiler is too new for it, which is said before anything is built.
expect 3 armbench run cmake --target ssh
said 'needs glibc 2.34, where the target has 2.1'
said 'toolchain zig'
same "$(find home/program-builds -name 'cmake-*' -type d)" ''

# The advice works, and so does the profiler.
expect 0 armbench target add old ssh://board --toolchain zig
expect 0 armbench run cmake --target old
same "$(cat out)" aarch64
expect 0 armbench run cl --target old --profile --json
field '.repetitions[0].profile | [.dispatches, .untimed]' '[10,0]'
