#!/bin/bash
# Links an agent for Android, and inspects it and its forwarder. Nothing of it is run.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$root/scripts/lib/common.sh"
# shellcheck source=scripts/lib/cross.sh
. "$root/scripts/lib/cross.sh"

TRIPLE=aarch64-linux-android

# shows FILE OPTION REGEX: succeeds if readelf prints a line that matches.
shows() {
  readelf --wide "$2" "$1" | grep -E "$3" > /dev/null
}

need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross
rustup_provides "$TRIPLE" || die "rustup cannot add $TRIPLE"
export ANDROID_NDK=$CACHE/stand-in-ndk
install -D -C -m 755 "$root/tests/android/clang" \
  "$ANDROID_NDK/toolchains/llvm/prebuilt/linux-x86_64/bin/${TRIPLE}23-clang"

agent=$(CARGO_PROFILE_RELEASE_OPT_LEVEL=0 cross_build "$root" "$TRIPLE")
# shellcheck disable=SC2012 # Cargo's names are plain
forwarder=$(ls -t "$CACHE/agent-target/$TRIPLE"/release/build/armbench-*/out/forwarder.so | head -n 1)

shows "$agent" --program-headers /system/bin/linker64 || die "the agent does not ask for Android's loader"
# The workbench's line editor uses the waiting ones, for its history alone.
if grep -aqE 'try_lock(_shared)?\(\) not supported' "$agent"; then
  die "the agent uses the locks of Rust's standard library, which fail on Android"
fi

shows "$forwarder" --dynamic 'SONAME.*\[libOpenCL.so\]' || die "the forwarder is not called libOpenCL.so"
shows "$forwarder" --dyn-syms ' [0-9]+ clEnqueueNDRangeKernel$' || die "the forwarder lacks a plain export"
for file in "$agent" "$forwarder"; do
  if shows "$file" --version-info 'GLIBC|OPENCL'; then
    die "$file has symbol versions that bionic would refuse"
  fi
done
echo "android: link ... ok"
