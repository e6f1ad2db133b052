#!/bin/bash
# Builds armbench for boards, into the folder where `--target` looks for agents. Needs Debian's cross compilers,
# and installs them.
#   scripts/dist.sh [TRIPLE...]    by default aarch64 and armv7, each for glibc (-gnu) and static (-musl)
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$root/scripts/lib/common.sh"
# shellcheck source=scripts/lib/cross.sh
. "$root/scripts/lib/cross.sh"

agents=${ARMBENCH_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/armbench}/agents
[ $# -gt 0 ] || set -- aarch64-unknown-linux-{gnu,musl} armv7-unknown-linux-{gnu,musl}eabihf
mkdir -p "$CACHE" "$agents"
for triple; do
  [[ $triple =~ ^(aarch64|armv7|x86_64)-unknown-linux-(gnu|musl)(eabihf)?$ ]] || die "cannot build for '$triple'; docs/targets.md says how to build for others"
  binary=$(cross_build "$root" "$triple")
  install -m 755 "$binary" "$agents/armbench-$triple"
  echo "$agents/armbench-$triple"
done
