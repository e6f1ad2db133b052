# shellcheck shell=bash
# Sourced by the other scripts.

# Downloads and long builds live outside the checkout, so a fresh clone finds them.
# shellcheck disable=SC2034 # the scripts that source this use it
CACHE=${ARMBENCH_SCRIPT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/armbench-scripts}

say() { echo "== $*" >&2; }
die() { echo "${0##*/}: $*" >&2; exit 1; }

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# need_packages NAME...: install the Debian packages that are missing.
need_packages() {
  command -v dpkg-query > /dev/null || die "this script installs Debian packages, and there is no dpkg here. It needs: $*"
  local missing=() name
  for name in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2> /dev/null)" = installed ] || missing+=("$name")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "installing ${missing[*]}"
  as_root apt-get -qq update || echo "apt-get update failed for some source; trying with what there is" >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-remove --no-install-recommends "${missing[@]}" > /dev/null
}

# need_daemons NAME...: the same for packages with services. Those that this installs are neither started nor enabled.
need_daemons() {
  local policy=/usr/sbin/policy-rc.d unit new_units=()
  ! dpkg-query -s "$@" > /dev/null 2>&1 || return 0
  for unit in munge "$@"; do dpkg-query -s "$unit" > /dev/null 2>&1 || new_units+=("$unit"); done
  if [ -e $policy ]; then
    need_packages "$@"
  else
    printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin $policy
    (need_packages "$@") || { as_root rm $policy && die "cannot install $*"; }
    as_root rm $policy
  fi
  for unit in "${new_units[@]}"; do as_root systemctl disable "$unit" > /dev/null 2>&1 || true; done
}

# debian_mirror [SUITE]: the address that this machine's apt uses for Debian's main archive.
debian_mirror() {
  local suite=${1:-} found try
  for try in first again; do
    # shellcheck disable=SC2016 # apt expands these
    found=$(apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Created-By: Packages' 'Origin: Debian' 'Component: main' |
      awk -v suite="$suite" '(suite == "" ? $2 !~ /-/ : $2 == suite) && !seen++ { print $1 }')
    [ -z "$found" ] || { echo "$found"; return; }
    [ $try = again ] || as_root apt-get -qq update >&2 || true
  done
  return 1
}

# private_apt_init DIR ARCH...: an apt state in DIR for the source lines on stdin.
# The machine's own package lists stay as they are; its proxy and signature settings apply.
private_apt_init() {
  local dir=$1 architectures
  shift
  architectures=$(printf '"%s"; ' "$@")
  mkdir -p "$dir/lists/partial" "$dir/cache/archives/partial" "$dir/empty"
  : > "$dir/status"
  cat > "$dir/sources.list"
  cat > "$dir/conf" << END
#clear APT::Architectures;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Default-Release;
APT { Architecture "$1"; Architectures { $architectures}; Sandbox::User "$(id -un)"; };
Dir::State "$dir"; Dir::State::lists "$dir/lists"; Dir::State::status "$dir/status"; Dir::Log "$dir";
Dir::Cache "$dir/cache"; Dir::Etc::sourcelist "$dir/sources.list"; Dir::Etc::sourceparts "$dir/empty";
Dir::Etc::preferences "$dir/empty/none"; Dir::Etc::preferencesparts "$dir/empty";
Acquire::Languages "none"; Acquire::Retries "3";
END
  apt-get -c "$dir/conf" -qq update
}
