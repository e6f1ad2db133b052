# shellcheck shell=bash
# The emulated Arm board of tests/board/rig. Needs common.sh and cross.sh.

BOARD=$CACHE/board
BOARD_SUDO=$CACHE/board-tools/sudo.tar
PHONE_TOOLS=$CACHE/phone-tools
OLD_GLIBC=$CACHE/glibc-2.17

# board_setup CHECKOUT: prepares all that on_board needs, and sets BOARD_BINARY to armbench's build
# for the board.
board_setup() {
  local checkout=$1 agent
  build_board "$checkout/tests/board/rig"
  if [ ! -f "$BOARD_SUDO" ]; then
    fetch_board_sudo
  fi
  agent=$(cross_build "$checkout" aarch64-unknown-linux-gnu)
  # The scenarios know it by this name.
  BOARD_BINARY=$CACHE/board-binary/armbench
  install -D -C -m 755 "$agent" "$BOARD_BINARY"
}

# build_board RIG: builds $BOARD, once for each version of the files in the folder RIG.
build_board() {
  local rig=$1 log=$CACHE/board-setup.log version
  version=$(cat "$rig"/{setup.sh,init,rigsoc.c,board.dtsi} | sha256sum)
  if [ -f "$BOARD/ready" ] && [ "$(cat "$BOARD/version" 2> /dev/null)" = "$version" ]; then
    return 0
  fi

  say "setting up the emulated board"
  if ! as_root "$rig/setup.sh" "$BOARD" > "$log" 2>&1; then
    die "that failed: $(tail -n 5 "$log")"
  fi
  echo "$version" | as_root tee "$BOARD/version" > /dev/null
}

# fetch_board_sudo: makes $BOARD_SUDO, an archive that a scenario can unpack over the board's root.
# It holds Debian's own sudo, the `script` command to give that a terminal, and their libraries.
fetch_board_sudo() {
  local tools=${BOARD_SUDO%/*}
  local packages=(
    sudo libpam0g libpam-modules libaudit1 libcap-ng0 libselinux1 libpcre2-8-0 libcrypt1 zlib1g
    bsdutils libsystemd0 libcap2 libgcrypt20 libgpg-error0 liblz4-1 liblzma5 libzstd1
  )
  rm -rf "$tools"
  debian_source deb "$(debian_mirror)" bookworm | private_apt_init "$tools/apt" arm64
  (cd "$tools" && apt-get -c apt/conf -qq download "${packages[@]}")

  unpack_debs "$tools" "$tools/tree"
  rm -rf "$tools/tree/usr/share"
  chmod 4755 "$tools/tree/usr/bin/sudo"
  tar -cf "$tools/sudo.part" -C "$tools/tree" --owner=0 --group=0 .
  mv "$tools/sudo.part" "$BOARD_SUDO"
  rm -rf "$tools/tree" "$tools/apt" "$tools"/*.deb
}

# fetch_phone_tools: makes $PHONE_TOOLS, with Debian's builds of Android's shell and its commands.
fetch_phone_tools() {
  if [ -d "$PHONE_TOOLS" ]; then
    return 0
  fi
  local download=$PHONE_TOOLS.download
  rm -rf "$download"
  debian_source deb "$(debian_mirror)" bookworm | private_apt_init "$download/apt" arm64
  (cd "$download" && apt-get -c apt/conf -qq download mksh toybox libcrypt1)
  unpack_debs "$download" "$download/tree"
  mv "$download/tree" "$PHONE_TOOLS"
  rm -rf "$download"
}

# fetch_old_glibc: makes $OLD_GLIBC, the root of an aarch64 system with glibc 2.17, from conda-forge.
fetch_old_glibc() {
  if [ -d "$OLD_GLIBC" ]; then
    return 0
  fi
  need_micromamba
  local download=$OLD_GLIBC.download
  rm -rf "$download"
  micromamba create --quiet --yes --prefix "$download" --channel conda-forge \
    sysroot_linux-aarch64=2.17 >&2
  mv "$download/aarch64-conda-linux-gnu/sysroot" "$OLD_GLIBC"
  rm -rf "$download"
}

# on_board CHECKOUT SCRIPT [FILE...]: boots the board with no network, and runs SCRIPT there as
# root. SCRIPT finds armbench, tests/board/lib.sh and each FILE in /payload.
on_board() {
  local tests=$1/tests/board script=$2
  shift 2
  "$tests/rig/run.sh" "$BOARD" "$script" "$BOARD_BINARY" "$tests/lib.sh" "$@" < /dev/null
}
