# shellcheck shell=bash
# The emulated Arm board. Needs common.sh and cross.sh.

BOARD=$CACHE/board

# board_setup CHECKOUT: builds the board once for each version of its files, and sets BOARD_BINARY.
board_setup() {
  local version
  version=$(cat "$1"/tests/board/rig/{setup.sh,init,rigsoc.c,board.dtsi} | sha256sum)
  if [ ! -f "$BOARD/ready" ] || [ "$(cat "$BOARD/version" 2> /dev/null)" != "$version" ]; then
    say "setting up the emulated board"
    as_root "$1/tests/board/rig/setup.sh" "$BOARD" > "$CACHE/board-setup.log" 2>&1 || die "that failed: $(tail -n 5 "$CACHE/board-setup.log")"
    echo "$version" | as_root tee "$BOARD/version" > /dev/null
  fi
  [ -f "$CACHE/board-tools/sudo.tar" ] || fetch_board_sudo
  BOARD_BINARY=$(cross_build "$1" aarch64-unknown-linux-gnu)
}

# Debian's own sudo for the guest, and a `script` to give it a terminal.
fetch_board_sudo() {
  local work=$CACHE/board-tools package
  rm -rf "$work"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) bookworm main" | private_apt_init "$work/apt" arm64
  (cd "$work" && apt-get -c apt/conf -qq download sudo libpam0g libpam-modules libaudit1 libcap-ng0 libselinux1 libpcre2-8-0 libcrypt1 zlib1g \
    bsdutils libsystemd0 libcap2 libgcrypt20 libgpg-error0 liblz4-1 liblzma5 libzstd1)
  for package in "$work"/*.deb; do dpkg-deb -x "$package" "$work/tree"; done
  rm -rf "$work/tree/usr/share"
  chmod 4755 "$work/tree/usr/bin/sudo"
  tar -cf "$work/sudo.part" -C "$work/tree" --owner=0 --group=0 .
  mv "$work/sudo.part" "$work/sudo.tar"
  rm -rf "$work/tree" "$work/apt" "$work"/*.deb
}

# on_board CHECKOUT SCRIPT [FILE...]: one boot, with no network.
on_board() {
  "$1/tests/board/rig/run.sh" "$BOARD" "$2" "$BOARD_BINARY" "$1/tests/board/lib.sh" "${@:3}" < /dev/null
}
