# shellcheck shell=bash
# What every script here needs: messages, root, and Debian's packages.

# Downloads and long builds live outside the checkout, so a fresh clone finds them.
# shellcheck disable=SC2034 # the scripts that source this use it
CACHE=${ARMBENCH_SCRIPT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/armbench-scripts}

# say WORDS...: announces a step.
say() {
  echo "== $*" >&2
}

# die WORDS...: ends the script with a message.
die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# as_root COMMAND...
as_root() {
  if [ "$(id -u)" -eq 0 ]; then
    "$@"
  else
    sudo "$@"
  fi
}

# need_packages NAME...: installs the Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query > /dev/null; then
    die "this script installs Debian packages, and there is no dpkg here. It needs: $*"
  fi

  local name missing=()
  for name in "$@"; do
    if [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2> /dev/null)" != installed ]; then
      missing+=("$name")
    fi
  done
  if [ ${#missing[@]} -eq 0 ]; then
    return 0
  fi

  say "installing ${missing[*]}"
  if ! as_root apt-get -qq update; then
    echo "apt-get update failed for some source; trying with what there is" >&2
  fi
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-remove --no-install-recommends "${missing[@]}" > /dev/null
}

need_micromamba() {
  command -v micromamba > /dev/null || die "this needs micromamba, to install programs from conda-forge"
}

need_pip() {
  if ! python3 -m pip --version > /dev/null 2>&1; then
    need_packages python3-pip >&2
  fi
}

# debian_tarball PACKAGE FILE SHA256 FOLDER: unpacks the upstream source FILE of a package of
# Debian 13 as FOLDER.
debian_tarball() {
  local package=$1 file=$2 sha256=$3 folder=$4
  local download=$folder.download mirror
  need_packages debian-archive-keyring xz-utils
  if ! mirror=$(debian_mirror ""); then
    die "apt on this machine has no Debian mirror. Get $file another way, and unpack it as $folder"
  fi

  rm -rf "$download"
  debian_source deb-src "$mirror" trixie |
    private_apt_init "$download/apt" "$(dpkg --print-architecture)"
  # Some mirrors lack the packaging files, so apt fails although the tarball is whole.
  (cd "$download" && apt-get -c apt/conf -qq source --download-only "$package" > apt.log 2>&1) || true
  if ! echo "$sha256  $download/$file" | sha256sum --check --quiet; then
    die "$file did not arrive whole; see $download/apt.log"
  fi

  mkdir "$download/tree"
  tar -xf "$download/$file" -C "$download/tree" --strip-components=1 --no-same-owner
  mv "$download/tree" "$folder"
  rm -rf "$download"
}

# need_daemons NAME...: need_packages for packages that bring services.
# The services that it installs are neither started nor enabled.
need_daemons() {
  if dpkg-query -s "$@" > /dev/null 2>&1; then
    return 0
  fi

  # Slurm's packages bring munge, which is a service too.
  local service new_services=()
  for service in munge "$@"; do
    if ! dpkg-query -s "$service" > /dev/null 2>&1; then
      new_services+=("$service")
    fi
  done

  install_without_starting "$@"
  for service in "${new_services[@]}"; do
    as_root systemctl disable "$service" > /dev/null 2>&1 || true
  done
}

# install_without_starting NAME...: a package starts no service while policy-rc.d exits with 101.
# A machine that has a policy of its own keeps it.
install_without_starting() {
  local policy=/usr/sbin/policy-rc.d
  if [ -e "$policy" ]; then
    need_packages "$@"
    return
  fi

  printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$policy"
  # In a subshell, so that the policy is removed even if need_packages dies.
  if ! (need_packages "$@"); then
    as_root rm "$policy"
    die "cannot install $*"
  fi
  as_root rm "$policy"
}

# debian_mirror [SUITE]: prints the address that this machine's apt uses for Debian's main archive.
# Fails if there is none.
debian_mirror() {
  local suite=${1:-} mirror
  mirror=$(mirror_in_apt_lists "$suite")
  if [ -z "$mirror" ]; then
    # A new machine has no package lists yet.
    as_root apt-get -qq update >&2 || true
    mirror=$(mirror_in_apt_lists "$suite")
  fi

  if [ -z "$mirror" ]; then
    return 1
  fi
  echo "$mirror"
}

# mirror_in_apt_lists SUITE: prints the first address that serves SUITE, or nothing.
# An empty SUITE means any release itself, such as bookworm but not bookworm-updates.
mirror_in_apt_lists() {
  # shellcheck disable=SC2016 # apt expands these
  apt-get indextargets --format '$(REPO_URI) $(CODENAME)' \
    'Created-By: Packages' 'Origin: Debian' 'Component: main' |
    awk -v suite="$1" '
      {
        address = $1
        codename = $2
        is_wanted = (suite == "") ? (codename !~ /-/) : (codename == suite)
      }
      is_wanted && !found {
        print address
        found = 1
      }'
}

# debian_source deb|deb-src MIRROR SUITE: prints a line of sources.list.
debian_source() {
  echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $2 $3 main"
}

# private_apt_init DIR ARCH...: makes an apt state in DIR for the source lines on stdin, to be used
# as `apt-get -c DIR/conf`. The first ARCH is the native one.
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
Dir::State "$dir";
Dir::State::lists "$dir/lists";
Dir::State::status "$dir/status";
Dir::Log "$dir";
Dir::Cache "$dir/cache";
Dir::Etc::sourcelist "$dir/sources.list";
Dir::Etc::sourceparts "$dir/empty";
Dir::Etc::preferences "$dir/empty/none";
Dir::Etc::preferencesparts "$dir/empty";
Acquire::Languages "none";
Acquire::Retries "3";
END
  apt-get -c "$dir/conf" -qq update
}

# unpack_debs FROM TO: unpacks every package in the folder FROM into TO, and installs none.
unpack_debs() {
  local package
  for package in "$1"/*.deb; do
    dpkg-deb -x "$package" "$2"
  done
}

# debug_binary CHECKOUT: builds armbench for this machine, and prints the path of the binary.
debug_binary() {
  # With the examples, crates get the features that the tests need. So the tests' build serves here too.
  cargo build --quiet --locked --bins --examples --manifest-path "$1/Cargo.toml" >&2 || die "that failed"
  echo "${CARGO_TARGET_DIR:-$1/target}/debug/armbench"
}
