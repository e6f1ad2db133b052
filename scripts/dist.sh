#!/bin/bash
# Builds armbench for boards, into the folder where `--target` looks for agents.
# It is `armbench target build-agent` for a checkout, with a cache and a way around rustup.
#   scripts/dist.sh [TRIPLE...]
# By default it builds for aarch64 and armv7, each for glibc (-gnu) and static (-musl).
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$root/scripts/lib/common.sh"
# shellcheck source=scripts/lib/cross.sh
. "$root/scripts/lib/cross.sh"

SUPPORTED_TRIPLE='^(aarch64|armv7|x86_64)-unknown-linux-(gnu|musl)(eabihf)?$'

triples=("$@")
if [ $# -eq 0 ]; then
  triples=(aarch64-unknown-linux-{gnu,musl} armv7-unknown-linux-{gnu,musl}eabihf)
fi
agents=${ARMBENCH_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/armbench}/agents
mkdir -p "$CACHE" "$agents"

for triple in "${triples[@]}"; do
  if ! [[ $triple =~ $SUPPORTED_TRIPLE ]]; then
    die "cannot build for '$triple'; for Android, use armbench target build-agent"
  fi
  binary=$(cross_build "$root" "$triple")
  install -m 755 "$binary" "$agents/armbench-$triple"
  echo "$agents/armbench-$triple"
done
