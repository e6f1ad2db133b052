#!/bin/bash
# Installs armbench as the README says, from `cargo package`'s crate and from a git URL, and uses
# each outside the checkout.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$root/scripts/lib/common.sh"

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
  export ARMBENCH_HOME=$PWD/home
  ../bin/armbench benchmark cpu-baseline --repetitions 2 --env SECONDS_EACH=0.01 2>&1 |
    grep '^sgemm .* GFLOPS' > /dev/null || exit
  ../bin/armbench profile --json -- "$work/client" 2>&1 | grep '"name": "Profiler/' > /dev/null
)

need_packages git pocl-opencl-icd ocl-icd-libopencl1 opencl-c-headers man-db
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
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
for origin in crate git; do
  mkdir "$origin/elsewhere"
  if ! benchmarks_and_profiles "$origin"; then
    die "installed from its $origin, armbench does not benchmark and profile"
  fi
  echo "install: $origin ... ok"
done
