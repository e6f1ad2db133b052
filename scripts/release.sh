#!/bin/bash
# Makes the release archives in the folder OUT: for x86-64 and for aarch64, each with armbench and
# the agents for Arm boards. All need glibc 2.17 at most.
#   scripts/release.sh OUT
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$root/scripts/lib/common.sh"

HOSTS=(x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu)
AGENTS=(aarch64-unknown-linux-gnu armv7-unknown-linux-gnueabihf aarch64-unknown-linux-musl)

if [ $# -ne 1 ]; then
  die "usage: scripts/release.sh OUT"
fi
mkdir -p "$1"
out=$(realpath "$1")
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$root/Cargo.toml")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

ARMBENCH_HOME=$work "$root/scripts/dist.sh" "${HOSTS[0]}" "${AGENTS[@]}" > /dev/null
"$root/scripts/check-glibc.sh" "$work"/agents/*-gnu*

for host in "${HOSTS[@]}"; do
  name=armbench-$version-$host
  mkdir -p "$work/$name/agents"
  cp "$root"/{README.md,LICENSE} "$work/$name"
  cp "$work/agents/armbench-$host" "$work/$name/armbench"
  for agent in "${AGENTS[@]}"; do
    if [ "$agent" != "$host" ]; then
      cp "$work/agents/armbench-$agent" "$work/$name/agents"
    fi
  done
  tar -C "$work" --owner=0 --group=0 -czf "$out/$name.tar.gz" "$name"
  echo "$out/$name.tar.gz"
done
