#!/bin/bash
# Installs what the tests need and runs them, with those that plain `cargo test` leaves out.
# It needs Debian, ptrace, and root or user namespaces.
# --full adds the slow real parts: installing, the emulated board, ssh, adb and Slurm, the runtimes, and ArmCL.
# Those need Debian 12 on x86-64, and root.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib/common.sh
. scripts/lib/common.sh
# shellcheck source=scripts/lib/runtimes.sh
. scripts/lib/runtimes.sh

# These are marked `ignore` because they write fixtures. They test nothing.
FIXTURE_RECORDERS=(
  stored::record_the_current_formats
  stored::record_results
  released_builds::record_stamps
  released_guardian::record_conversation
)

install_tools() {
  local building=(g++ git patch make cmake meson scons libgtest-dev libbenchmark-dev)
  local opencl=(pocl-opencl-icd ocl-icd-libopencl1 opencl-c-headers clpeak)
  local readers_of_output=(python3-jsonschema python3-junitparser chromium cmark-gfm gnumeric man-db fish zsh)
  need_packages "${building[@]}" "${opencl[@]}" "${readers_of_output[@]}" shellcheck mypy locales strace

  cargo fmt --version > /dev/null 2>&1 || rustup component add rustfmt
  cargo clippy --version > /dev/null 2>&1 || rustup component add clippy
}

check_style() {
  say "format and lints"
  cargo fmt --check
  cargo clippy --locked --all-targets -- -D warnings
  find scripts tests examples .ci -type f \( -name '*.sh' -o -name run -o -name init -o -path 'tests/remote/phone/*' -o -name clang \) -print0 |
    xargs -0 shellcheck --external-sources
  # One at a time, since two have the same name.
  find scripts programs -name '*.py' -print0 |
    xargs -0 -n 1 mypy --strict --no-site-packages --ignore-missing-imports --no-warn-return-any --cache-dir "$CACHE/mypy"
}

check_what_we_publish() {
  say "licences, workflows and the book"
  local tools=$CACHE/linters
  if [ ! -x "$tools/bin/mdbook" ]; then
    need_micromamba
    rm -rf "$tools"
    micromamba create --quiet --yes --prefix "$tools" --channel conda-forge cargo-deny=0.19 actionlint=1.7 mdbook=0.5
  fi
  "$tools/bin/cargo-deny" --locked check licenses bans sources
  "$tools/bin/actionlint" .github/workflows/*.yml
  "$tools/bin/mdbook" build
}

# Every test target but real_armcl and real_runtimes. Nothing is ignored, so a missing tool is a failure.
run_light_tests() {
  say "tests"
  cargo test --locked --bins --examples --test cli --test snapshots -- \
    --include-ignored --exact "${FIXTURE_RECORDERS[@]/#/--skip=}"
}

# The longest build fills the time in which the other parts wait, as for the emulated board.
start_building_armcl() {
  export ARMCL_TEST_HOME=$CACHE/armcl-home
  work=$(mktemp -d)
  cp "${CARGO_TARGET_DIR:-target}/debug/armbench" "$work"
  ARMBENCH_HOME=$ARMCL_TEST_HOME ARMBENCH=$work/armbench scripts/armcl-here.sh --set extra_cxx_flags=-O0

  mkdir "$work/sys"
  ARMBENCH_HOME=$ARMCL_TEST_HOME ARMBENCH_SYSFS=$work/sys \
    nice -n 19 "$work/armbench" compile --instance armcl-here > "$work/log" 2>&1 &
  armcl_build=$!
  trap 'kill $armcl_build 2> /dev/null || true; wait; rm -rf "$work"' EXIT
}

run_runtime_tests() {
  say "the real runtimes"
  fetch_runtimes
  RUNTIMES=$RUNTIMES cargo test --locked --test real_runtimes -- --ignored --test-threads=1 --nocapture
}

run_slow_tests() {
  # The agent builds in half the time so, and is fast enough on the emulated board.
  export CARGO_PROFILE_RELEASE_OPT_LEVEL=1

  say "installing from the crate and from git"
  CARGO_PROFILE_RELEASE_OPT_LEVEL=0 scripts/install-test.sh

  say "the emulated board"
  scripts/board-test.sh
  scripts/board-test.sh --kills 10
  scripts/board-test.sh --quirky-kills 10

  say "targets: ssh, adb and Slurm"
  scripts/remote-test.sh

  say "the real ArmCL (the first build takes about 15 minutes), and an agent for Android"
  cargo test --locked --test real_armcl --no-run
  # It only builds, and so can have the core that ArmCL's tests leave idle.
  nice -n 19 scripts/android-test.sh > "$work/android.log" 2>&1 &
  android_test=$!
  wait $armcl_build || die "$(cat "$work/log")"
  trap 'wait; rm -rf "$work"' EXIT
  cargo test --locked --test real_armcl -- --ignored --test-threads=1 --nocapture

  wait $android_test || die "$(cat "$work/android.log")"
  cat "$work/android.log"
}

case "$*" in
  '' | --full) ;;
  *) die "usage: scripts/test.sh [--full]" ;;
esac

mkdir -p "$CACHE"
install_tools
check_style

if [ "$*" = --full ]; then
  check_what_we_publish
  # Before ArmCL's build takes a core, since they compare times.
  run_runtime_tests
  run_light_tests
  start_building_armcl
  run_slow_tests
  say "passed"
else
  run_light_tests
  say "passed. NOT RUN: the emulated board, real targets, the runtimes and the real ArmCL; --full runs them"
fi
