# shellcheck shell=bash
# The real Arm Compute Library and a CPU OpenCL driver that can run it. Needs common.sh.

ARMCL_SOURCE=$CACHE/armcl-24.11
ARMCL_TARBALL=arm-compute-library_24.11+dfsg.orig.tar.xz
ARMCL_TARBALL_SHA256=cebdf5dfe8b35007a84e3dfb6794ffe07064d9297bffeb5df0765437bf69c556

# ArmCL needs non-uniform work-groups, which PoCL 3 lacks. Intel's runtime has them and also
# runs on AMD processors. Its 2026 releases report OpenCL 3.1, which ArmCL 24.11 does not know.
INTEL_OPENCL_VERSION=2025.3.2
INTEL_OPENCL_PREFIX=$CACHE/intel-opencl-$INTEL_OPENCL_VERSION
ARMCL_DRIVER=$INTEL_OPENCL_PREFIX/lib/libintelocl.so

# fetch_armcl_source: makes $ARMCL_SOURCE, unless it is there.
fetch_armcl_source() {
  if [ -d "$ARMCL_SOURCE" ]; then
    return 0
  fi

  say "fetching ArmCL 24.11 from Debian's source archive"
  debian_tarball arm-compute-library "$ARMCL_TARBALL" "$ARMCL_TARBALL_SHA256" "$ARMCL_SOURCE"
}

# fetch_cpu_opencl_driver: makes $ARMCL_DRIVER, unless it is there.
fetch_cpu_opencl_driver() {
  if [ -f "$ARMCL_DRIVER" ]; then
    return 0
  fi
  if [ "$(uname -m)" != x86_64 ]; then
    die "the CPU OpenCL driver exists for x86-64 only." \
      "On an Arm machine, use: armbench benchmark armcl-graph --env BACKEND=neon"
  fi

  say "fetching Intel's CPU OpenCL runtime (780 MB, under Intel's licence)"
  need_pip
  local download=$INTEL_OPENCL_PREFIX.part library
  rm -rf "$INTEL_OPENCL_PREFIX" "$download"
  python3 -m pip install --quiet --no-cache-dir --ignore-installed --no-warn-script-location \
    --root-user-action=ignore --prefix "$download" \
    "intel-opencl-rt==$INTEL_OPENCL_VERSION" "intel-cmplr-lib-rt==$INTEL_OPENCL_VERSION"

  # Debian's pip adds local/ to the prefix, so the library has to be looked for.
  library=$(find "$download" -name libintelocl.so -print -quit)
  if [ -z "$library" ]; then
    die "pip installed no libintelocl.so under $download"
  fi
  mv "${library%/lib/*}" "$INTEL_OPENCL_PREFIX"
  rm -rf "$download"
}
