# shellcheck shell=bash
# Builds armbench for other machines. Needs common.sh.

# Where rustup cannot add the target, Debian's compiler is unpacked into the cache; nothing is installed.
fetch_debian_rust() {
  local root=$1 work=$CACHE/rust-download mirror security library package
  [ ! -d "$root" ] || return 0
  say "fetching Debian's Rust for Arm"
  mirror=$(debian_mirror) || die "apt on this machine has no Debian mirror, and rustup cannot add the target"
  security=$(debian_mirror bookworm-security) || security=
  rm -rf "$work" "$root.part"
  {
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm main"
    [ -z "$security" ] || echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $security bookworm-security main"
  } | private_apt_init "$work/apt" amd64 arm64 armhf
  needs() { apt-cache -c "$work/apt/conf" depends "$1" | awk -v wanted="$2" '$1 == "Depends:" && $2 ~ wanted && !seen++ { print $2 }'; }
  library=$(needs rustc-web '^libstd-rust-web-[0-9]')
  [ -n "$library" ] || library=$(needs libstd-rust-web-dev '^libstd-rust-web-[0-9]')
  (cd "$work" && apt-get -c apt/conf -qq download rustc-web "$library" libstd-rust-web-dev "$(needs "$library" '^libllvm')" \
    libz3-4 libedit2 "$library:arm64" libstd-rust-web-dev:arm64 "$library:armhf" libstd-rust-web-dev:armhf)
  for package in "$work"/*.deb; do dpkg-deb -x "$package" "$root.part"; done
  mv "$root.part" "$root"
  rm -rf "$work"
}

# cross_build CHECKOUT TRIPLE: prints the path of the binary.
cross_build() {
  local root=$CACHE/debian-rust triple=$2 settings=() linker=cc
  case $triple in
    "$(uname -m)"-*) ;;
    aarch64-*) linker=aarch64-linux-gnu-gcc && need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross >&2 ;;
    armv7-*) linker=arm-linux-gnueabihf-gcc && need_packages gcc-arm-linux-gnueabihf libc6-dev-armhf-cross >&2 ;;
    x86_64-*) linker=x86_64-linux-gnu-gcc && need_packages gcc-x86-64-linux-gnu libc6-dev-amd64-cross >&2 ;;
  esac
  if [ ! -d "$(rustc --print target-libdir --target "$triple")" ] &&
    { [ -d "$root" ] || ! timeout 120 rustup target add "$triple" > /dev/null 2>&1; }; then
    fetch_debian_rust "$root" >&2
    local flags="--sysroot $root/usr"
    # Debian has no musl for Rust, so its static builds hold glibc.
    [[ $triple != *musl* ]] || { triple=${triple/musl/gnu} && flags+=" -Ctarget-feature=+crt-static"; }
    settings+=("RUSTC=$root/usr/bin/rustc" "RUSTFLAGS=$flags" "LD_LIBRARY_PATH=$root/usr/lib/x86_64-linux-gnu:$root/usr/lib")
  fi
  say "building armbench for $2"
  env "${settings[@]}" cargo build --quiet --locked --release --target "$triple" --config "target.$triple.linker='$linker'" \
    --manifest-path "$1/Cargo.toml" --target-dir "$CACHE/cross-target" >&2 || die "that failed"
  echo "$CACHE/cross-target/$triple/release/armbench"
}
