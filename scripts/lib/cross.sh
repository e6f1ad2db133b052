# shellcheck shell=bash
# Builds armbench for other machines. Needs common.sh.

# Where rustup cannot add a target, Debian's compiler is unpacked here; nothing is installed.
DEBIAN_RUST=$CACHE/debian-rust

# The home in which armbench builds agents for the scripts, and keeps its zig.
AGENT_HOME=$CACHE/agent-home

# cross_build CHECKOUT TRIPLE: builds armbench as it builds its own agents, and prints the path of
# the binary.
cross_build() {
  local checkout=$1 triple=$2 armbench
  if ! rustup_provides "$triple"; then
    build_with_debians_rust "$checkout" "$triple"
    return
  fi

  say "building armbench for $triple"
  need_pip
  armbench=$(debug_binary "$checkout") || exit
  ARMBENCH_HOME=$AGENT_HOME CARGO_TARGET_DIR=$CACHE/agent-target \
    "$armbench" --quiet target build-agent "$triple" || die "that failed"
}

# build_with_debians_rust CHECKOUT TRIPLE: the same without rustup. The result needs the glibc of
# Debian's cross compiler.
build_with_debians_rust() {
  local checkout=$1 triple=$2 linker flags="--sysroot $DEBIAN_RUST/usr"
  linker=$(need_linker "$triple")
  fetch_debian_rust >&2

  say "rustup cannot add $triple, so Debian's Rust builds armbench for it"
  # Debian has no musl for Rust, so its static builds hold glibc.
  if [[ $triple == *musl* ]]; then
    triple=${triple/musl/gnu}
    flags+=" -Ctarget-feature=+crt-static"
  fi
  RUSTC=$DEBIAN_RUST/usr/bin/rustc RUSTFLAGS=$flags \
    LD_LIBRARY_PATH=$DEBIAN_RUST/usr/lib/x86_64-linux-gnu:$DEBIAN_RUST/usr/lib \
    cargo build --quiet --locked --release \
    --target "$triple" --config "target.$triple.linker='$linker'" \
    --manifest-path "$checkout/Cargo.toml" --target-dir "$CACHE/cross-target" >&2 ||
    die "that failed"
  echo "$CACHE/cross-target/$triple/release/armbench"
}

# need_linker TRIPLE: installs the linker for TRIPLE, and prints its name.
need_linker() {
  case $1 in
    "$(uname -m)"-*)
      echo cc
      ;;
    aarch64-*)
      need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross >&2
      echo aarch64-linux-gnu-gcc
      ;;
    armv7-*)
      need_packages gcc-arm-linux-gnueabihf libc6-dev-armhf-cross >&2
      echo arm-linux-gnueabihf-gcc
      ;;
    x86_64-*)
      need_packages gcc-x86-64-linux-gnu libc6-dev-amd64-cross >&2
      echo x86_64-linux-gnu-gcc
      ;;
    *)
      echo cc
      ;;
  esac
}

# rustup_provides TRIPLE: succeeds if the usual compiler has the target, or rustup can add it.
rustup_provides() {
  local triple=$1
  if [ -d "$(rustc --print target-libdir --target "$triple")" ]; then
    return 0
  fi
  timeout 120 rustup target add "$triple" > /dev/null 2>&1
}

# fetch_debian_rust: makes $DEBIAN_RUST, with the standard library for arm64 and armhf too.
fetch_debian_rust() {
  if [ -d "$DEBIAN_RUST" ]; then
    return 0
  fi

  say "fetching Debian's Rust for Arm"
  local download=$CACHE/rust-download mirror security_mirror
  if ! mirror=$(debian_mirror); then
    die "apt on this machine has no Debian mirror, and rustup cannot add the target"
  fi
  security_mirror=$(debian_mirror bookworm-security) || true

  rm -rf "$download" "$DEBIAN_RUST.part"
  {
    debian_source deb "$mirror" bookworm
    if [ -n "$security_mirror" ]; then
      debian_source deb "$security_mirror" bookworm-security
    fi
  } | private_apt_init "$download/apt" amd64 arm64 armhf
  download_rust_packages "$download"

  unpack_debs "$download" "$DEBIAN_RUST.part"
  mv "$DEBIAN_RUST.part" "$DEBIAN_RUST"
  rm -rf "$download"
}

# download_rust_packages DIR: downloads into DIR, with the private apt state in DIR/apt.
download_rust_packages() {
  local download=$1 conf=$1/apt/conf std llvm

  # These two packages have a version in their names, so apt is asked for them.
  std=$(dependency_of "$conf" rustc-web '^libstd-rust-web-[0-9]')
  if [ -z "$std" ]; then
    std=$(dependency_of "$conf" libstd-rust-web-dev '^libstd-rust-web-[0-9]')
  fi
  llvm=$(dependency_of "$conf" "$std" '^libllvm')

  local packages=(
    rustc-web "$std" libstd-rust-web-dev "$llvm" libz3-4 libedit2
    "$std:arm64" libstd-rust-web-dev:arm64
    "$std:armhf" libstd-rust-web-dev:armhf
  )
  (cd "$download" && apt-get -c apt/conf -qq download "${packages[@]}")
}

# dependency_of APT_CONF PACKAGE REGEX: prints the first dependency of PACKAGE that matches REGEX.
dependency_of() {
  apt-cache -c "$1" depends "$2" | awk -v wanted="$3" '
    $1 == "Depends:" && $2 ~ wanted && !found {
      print $2
      found = 1
    }'
}
