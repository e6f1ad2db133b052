# shellcheck shell=bash
# Builds armbench for arm64. Needs common.sh.

CROSS_TARGET=aarch64-unknown-linux-gnu

# Where rustup cannot add the target, Debian's compiler is unpacked into the cache; nothing is installed.
fetch_debian_rust() {
  local root=$1 work=$CACHE/rust-download mirror security library package
  [ ! -d "$root" ] || return 0
  say "fetching Debian's Rust for arm64"
  mirror=$(debian_mirror) || die "apt on this machine has no Debian mirror, and rustup cannot add $CROSS_TARGET"
  security=$(debian_mirror bookworm-security) || security=
  rm -rf "$work" "$root.part"
  {
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm main"
    [ -z "$security" ] || echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $security bookworm-security main"
  } | private_apt_init "$work/apt" amd64 arm64
  needs() { apt-cache -c "$work/apt/conf" depends "$1" | awk -v wanted="$2" '$1 == "Depends:" && $2 ~ wanted && !seen++ { print $2 }'; }
  library=$(needs rustc-web '^libstd-rust-web-[0-9]')
  [ -n "$library" ] || library=$(needs libstd-rust-web-dev '^libstd-rust-web-[0-9]')
  (cd "$work" && apt-get -c apt/conf -qq download rustc-web "$library" libstd-rust-web-dev "$(needs "$library" '^libllvm')" \
    libz3-4 libedit2 "$library:arm64" libstd-rust-web-dev:arm64)
  for package in "$work"/*.deb; do dpkg-deb -x "$package" "$root.part"; done
  mv "$root.part" "$root"
  rm -rf "$work"
}

# cross_build CHECKOUT: prints the path of the arm64 binary.
cross_build() {
  local root=$CACHE/debian-rust settings=(CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc)
  need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross >&2
  if [ ! -d "$(rustc --print target-libdir --target $CROSS_TARGET)" ] &&
    { [ -d "$root" ] || ! timeout 120 rustup target add $CROSS_TARGET > /dev/null 2>&1; }; then
    fetch_debian_rust "$root" >&2
    settings+=("RUSTC=$root/usr/bin/rustc" "RUSTFLAGS=--sysroot $root/usr" "LD_LIBRARY_PATH=$root/usr/lib/x86_64-linux-gnu:$root/usr/lib")
  fi
  say "building armbench for arm64"
  env "${settings[@]}" cargo build --quiet --locked --release --target $CROSS_TARGET --manifest-path "$1/Cargo.toml" --target-dir "$CACHE/cross-target" >&2
  echo "$CACHE/cross-target/$CROSS_TARGET/release/armbench"
}
