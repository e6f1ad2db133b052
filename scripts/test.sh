#!/bin/bash
# Installs what the tests need and runs them. --full adds the slow real parts:
# the emulated board, ssh, adb and Slurm, and ArmCL built by SCons. Those need Debian 12 on x86-64, and root.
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

say "the emulated board"
scripts/board-test.sh
scripts/board-test.sh --kills 20

say "targets: ssh, adb and Slurm"
scripts/remote-test.sh

say "the real ArmCL (the first build takes about 15 minutes)"
export ARMCL_TEST_HOME=$CACHE/armcl-home
armbench=${CARGO_TARGET_DIR:-$PWD/target}/debug/armbench
ARMBENCH_HOME=$ARMCL_TEST_HOME ARMBENCH=$armbench scripts/armcl-here.sh --set extra_cxx_flags=-O0
ARMBENCH_HOME=$ARMCL_TEST_HOME "$armbench" compile --instance armcl-here
cargo test --locked --test real_armcl -- --ignored --test-threads=1 --nocapture
say "passed"
