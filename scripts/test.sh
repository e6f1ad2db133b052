#!/bin/bash
# Installs what the tests need and runs them. --full adds the slow real parts:
# installing, the emulated board, ssh, adb and Slurm, and ArmCL built by SCons. Those need Debian 12 on x86-64, and root.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib/common.sh
. scripts/lib/common.sh

case "$*" in
  '' | --full) ;;
  *) die "usage: scripts/test.sh [--full]" ;;
esac
mkdir -p "$CACHE"
need_packages g++ git make cmake scons shellcheck bsdutils pocl-opencl-icd ocl-icd-libopencl1 opencl-c-headers clpeak libgtest-dev libbenchmark-dev python3-jsonschema \
  chromium cmark-gfm gnumeric python3-junitparser man-db fish zsh locales strace
for component in rustfmt clippy; do
  cargo "${component#rust}" --version > /dev/null 2>&1 || rustup component add "$component"
done

say "format and lints"
cargo fmt --check
cargo clippy --locked --all-targets -- -D warnings
find scripts tests .ci -type f \( -name '*.sh' -o -name run -o -name init \) -print0 | xargs -0 shellcheck --external-sources

say "tests"
cargo test --locked

if [ $# -eq 0 ]; then
  say "passed. NOT RUN: the emulated board, real targets and the real ArmCL; --full runs them"
  exit
fi

# The longest build fills the time in which the other parts wait for the emulated board.
export ARMCL_TEST_HOME=$CACHE/armcl-home
work=$(mktemp -d)
cp "${CARGO_TARGET_DIR:-target}/debug/armbench" "$work"
ARMBENCH_HOME=$ARMCL_TEST_HOME ARMBENCH=$work/armbench scripts/armcl-here.sh --set extra_cxx_flags=-O0
mkdir "$work/sys"
ARMBENCH_HOME=$ARMCL_TEST_HOME ARMBENCH_SYSFS=$work/sys nice -n 19 "$work/armbench" compile --instance armcl-here > "$work/log" 2>&1 &
building=$!
trap 'kill $building 2> /dev/null || true; wait; rm -rf "$work"' EXIT

say "installing from the crate and from git"
CARGO_PROFILE_RELEASE_OPT_LEVEL=0 scripts/install-test.sh

say "the emulated board"
scripts/board-test.sh
scripts/board-test.sh --kills 20

say "targets: ssh, adb and Slurm"
scripts/remote-test.sh

say "the real ArmCL (the first build takes about 15 minutes)"
wait $building || die "$(cat "$work/log")"
trap 'rm -rf "$work"' EXIT
cargo test --locked --test real_armcl -- --ignored --test-threads=1 --nocapture
say "passed"
