#!/bin/bash
# Fails if a binary needs more than glibc 2.17, which is what Rust itself needs.
#   scripts/check-glibc.sh FILE...
set -euo pipefail
# shellcheck source=scripts/lib/common.sh
. "$(dirname "$0")/lib/common.sh"

LIMIT=GLIBC_2.17

for file in "$@"; do
  versions=$(readelf -V "$file" | grep -o 'GLIBC_[0-9.]*') || die "$file does not use glibc"
  newest=$(printf '%s\n' "$versions" "$LIMIT" | sort -V | tail -n 1)
  if [ "$newest" != "$LIMIT" ]; then
    die "$file needs $newest"
  fi
done
