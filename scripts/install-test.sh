#!/bin/bash
# Installs armbench as the README says, from `cargo package`'s crate and from a git URL, and uses
# each outside the checkout: here, and on the emulated board. Needs Debian 12 and root.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$root/scripts/lib/common.sh"
# shellcheck source=scripts/lib/board.sh
. "$root/scripts/lib/board.sh"

# commit_checkout: makes $repository a git repository of the checkout, uncommitted changes included.
commit_checkout() {
  tar -C "$root" --anchored --exclude=./.git --exclude=./target --exclude=./results -cf - . |
    tar -C "$repository" -xf -
  git -C "$repository" init --quiet
  git -C "$repository" add .
  git -C "$repository" -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
    commit --quiet --message=test
}

# become_new_user: an empty home and no clocks to pin, but the same Rust and its downloads.
become_new_user() {
  export CARGO_HOME=${CARGO_HOME:-$HOME/.cargo}
  export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
  export CARGO_TARGET_DIR=$CACHE/install-target
  # A mirror of PyPI may be named in the home folder.
  for file in "$HOME"/{.config/pip,.pip}/pip.conf; do
    if [ -z "${PIP_CONFIG_FILE:-}" ] && [ -f "$file" ]; then
      export PIP_CONFIG_FILE=$file
    fi
  done
  export HOME=$work/home
  export ARMBENCH_SYSFS=$work/sys
  unset ARMBENCH_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME
}

# install_from_crate: follows the README inside the unpacked crate, and installs into crate/.
install_from_crate() {
  (cd "$repository" && cargo package --quiet --locked --no-verify)
  tar -xf "$CARGO_TARGET_DIR"/package/armbench-*.crate
  rm -r "$CARGO_TARGET_DIR/package"

  (
    cd armbench-*/ &&
      CARGO_INSTALL_ROOT=$work/crate PATH=$work/crate/bin:$PATH \
        "$root/tests/manual.sh" install README.md > "$work/log" 2>&1
  ) || die "$(tail -n 30 "$work/log")"

  man --manpath "$HOME/.local/share/man" armbench | grep 'armbench instance add' > /dev/null ||
    die "man does not find the page"
}

# benchmarks_and_profiles ORIGIN: succeeds if ORIGIN/bin/armbench does both in ORIGIN/elsewhere.
benchmarks_and_profiles() (
  cd "$1/elsewhere" || exit
  ../bin/armbench benchmark cpu-baseline --repetitions 2 --env SECONDS_EACH=0.01 2>&1 |
    grep '^sgemm .* GFLOPS' > /dev/null || exit
  ../bin/armbench profile --json -- "$work/client" 2>&1 | grep '"name": "Profiler/' > /dev/null
)

# start_board: boots the emulated board in a network namespace of its own. armbench stays outside, since
# it downloads, and the command board-bin/ssh leads inside.
start_board() {
  # shellcheck disable=SC2016 # the inner shell expands these
  unshare --net sh -c 'ip link set lo up && "$0" "$1" "$2"' "$root/tests/board/rig/start.sh" "$BOARD" "$work/board" > /dev/null
  local qemu
  read -r qemu _ < board/qemu.proc
  mkdir board-bin
  printf '#!/bin/sh\nexec nsenter --target %s --net %s "$@"\n' "$qemu" "$work/board/bin/ssh" > board-bin/ssh
  chmod +x board-bin/ssh
}

# path_without_cross_compilers: prints a PATH with all of this one's commands but those.
path_without_cross_compilers() {
  local folder folders path=$work/board-bin
  IFS=: read -ra folders <<< "$PATH"
  mkdir plain-bin
  for folder in "${folders[@]}"; do
    if [ -e "$folder/aarch64-linux-gnu-gcc" ]; then
      find "$folder/" -mindepth 1 -maxdepth 1 ! -name 'aarch64-*' -exec ln -sft plain-bin {} +
      folder=$work/plain-bin
    fi
    path+=:$folder
  done
  echo "$path"
}

# reaches_the_board ORIGIN: succeeds if ORIGIN/bin/armbench needs one command to benchmark there at pinned
# clocks, and no more to profile. The first command asks on a terminal, and is told yes.
reaches_the_board() (
  cd "$1/elsewhere" || exit
  PATH=$newcomers_path
  local benchmark='../bin/armbench benchmark cpu-baseline --target ssh://board --repetitions 1'
  benchmark+=' --env TRIAD_MB=3 --env SGEMM_SIZE=64'
  echo y | script --quiet --return --command "$benchmark" /dev/null || exit
  ../bin/armbench results show --json |
    jq -e '[.status, .clocks.state, .clocks.restored, .machine.arch] == ["passed", "pinned", true, "aarch64"]' || exit

  mkdir programs
  cp -r "$root/tests/remote/cl" programs
  cp -r "$root"/tests/opencl/{client,mock}.c /usr/include/CL programs/cl
  ../bin/armbench benchmark cl --target ssh://board --repetitions 1 --profile --json |
    jq -e '[.clocks.state, .repetitions[0].profile.dispatches] == ["pinned", 10]'
)

need_packages git pocl-opencl-icd ocl-icd-libopencl1 opencl-c-headers man-db jq bsdutils
need_pip
mkdir -p "$CACHE"
build_board "$root/tests/board/rig"
work=$(mktemp -d)
trap '[ ! -d "$work/board" ] || "$root/tests/board/rig/stop.sh" "$work/board"; rm -rf "$work"' EXIT
cd "$work"
# Cargo names its copies after the repository, so a random name tells which are ours to remove.
repository=armbench.${work##*.}
mkdir home sys "$repository"
cc -pthread "$root/tests/opencl/client.c" -o client -l:libOpenCL.so.1
commit_checkout

become_new_user
install_from_crate
cargo install --quiet --locked --git "file://$work/$repository" --root git

# An installed armbench must need nothing of its source, so every copy of that goes first.
rm -rf "$repository" armbench-*/ "$CARGO_HOME"/git/{db,checkouts}/"$repository"-*
start_board
newcomers_path=$(path_without_cross_compilers)
for origin in crate git; do
  mkdir "$origin/elsewhere"
  export ARMBENCH_HOME=$work/$origin/home
  if ! benchmarks_and_profiles "$origin"; then
    die "installed from its $origin, armbench does not benchmark and profile"
  fi
  if ! reaches_the_board "$origin" > log 2>&1; then
    die "installed from its $origin, armbench does not reach the board: $(tail -n 40 log)"
  fi
  echo "install: $origin ... ok"
done
