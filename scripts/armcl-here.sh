#!/bin/bash
# The real Arm Compute Library without a board: fetches its source and a CPU OpenCL driver, and
# registers them as the instance `armcl-here`. For Debian or Ubuntu on x86-64.
#
# Arguments go to `armbench instance add`:
#   --set extra_cxx_flags=-O0    builds several times sooner; only the host code is slower
#   --set 'test_filter=*.cpp'    every validation suite, which takes hours to build
set -euo pipefail

# The comment above is the help.
if [ "${1:-}" = --help ] || [ "${1:-}" = -h ]; then
  exec sed -n '2,/^set /s/^# \?//p' "$0"
fi

root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$root/scripts/lib/common.sh"
# shellcheck source=scripts/lib/armcl.sh
. "$root/scripts/lib/armcl.sh"

# SCons takes one glob; this one picks the Softmax, Scale and DirectConvolution suites. Without
# the last p it would also match their object files, and every second build would fail to link.
THREE_SUITES='[SD][oic][fra][tel][mce][at.][xCc]*p'

mkdir -p "$CACHE"
need_packages g++ scons
fetch_armcl_source
fetch_cpu_opencl_driver

if [ -n "${ARMBENCH:-}" ]; then
  armbench=("$ARMBENCH")
else
  armbench=(cargo run --quiet --release --manifest-path "$root/Cargo.toml" --)
fi
"${armbench[@]}" instance add armcl --name armcl-here --replace \
  --source "$ARMCL_SOURCE" --opencl-library "$ARMCL_DRIVER" --set "test_filter=$THREE_SUITES" "$@"
