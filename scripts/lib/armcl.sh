# shellcheck shell=bash
# The real Arm Compute Library and a CPU OpenCL driver that can run it. Needs common.sh.

ARMCL_SOURCE=$CACHE/armcl-24.11
ARMCL_DRIVER=$CACHE/intel-opencl-2025.3.2/lib/libintelocl.so

fetch_armcl_source() {
  [ ! -d "$ARMCL_SOURCE" ] || return 0
  say "fetching ArmCL 24.11 from Debian's source archive"
  need_packages debian-archive-keyring xz-utils
  local work=$CACHE/armcl-download tarball=arm-compute-library_24.11+dfsg.orig.tar.xz mirror
  mirror=$(debian_mirror) || die "apt on this machine has no Debian mirror. Get ArmCL another way, then: armbench instance add armcl --source DIR"
  rm -rf "$work"
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" |
    private_apt_init "$work/apt" "$(dpkg --print-architecture)"
  # Some mirrors lack the packaging files, so apt fails although the tarball is whole.
  (cd "$work" && apt-get -c apt/conf -qq source --download-only arm-compute-library > apt.log 2>&1) || true
  echo "cebdf5dfe8b35007a84e3dfb6794ffe07064d9297bffeb5df0765437bf69c556  $work/$tarball" | sha256sum --check --quiet ||
    die "$tarball did not arrive whole; see $work/apt.log"
  mkdir "$work/tree"
  tar -xf "$work/$tarball" -C "$work/tree" --strip-components=1 --no-same-owner
  mv "$work/tree" "$ARMCL_SOURCE"
  rm -rf "$work"
}

# ArmCL needs non-uniform work-groups, which PoCL 3 lacks. Intel's runtime has them and also
# runs on AMD processors. Its 2026 releases report OpenCL 3.1, which ArmCL 24.11 does not know.
fetch_cpu_opencl_driver() {
  [ ! -f "$ARMCL_DRIVER" ] || return 0
  [ "$(uname -m)" = x86_64 ] || die "the CPU OpenCL driver exists for x86-64 only. On an Arm machine, use: armbench benchmark armcl-graph --env BACKEND=neon"
  say "fetching Intel's CPU OpenCL runtime (780 MB, under Intel's licence)"
  python3 -m pip --version > /dev/null 2>&1 || need_packages python3-pip
  local prefix=${ARMCL_DRIVER%/lib/*} library
  rm -rf "$prefix" "$prefix.part"
  python3 -m pip install --quiet --no-cache-dir --ignore-installed --no-warn-script-location --root-user-action=ignore \
    --prefix "$prefix.part" intel-opencl-rt==2025.3.2 intel-cmplr-lib-rt==2025.3.2
  # Debian's pip adds local/ to the prefix.
  library=$(find "$prefix.part" -name libintelocl.so -print -quit)
  [ -n "$library" ] || die "pip installed no libintelocl.so under $prefix.part"
  mv "${library%/lib/*}" "$prefix"
  rm -rf "$prefix.part"
}
