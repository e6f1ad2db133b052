# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# What a target costs, and what a second node gains.

bench_remote() {
  need_packages hyperfine libwrap0
  if [ ! -d "$CACHE/sshd" ]; then
    fetch_sshd
  fi
  ARMBENCH=$armbench scripts/remote-test.sh "$root"/tests/remote/{round-trips,two-nodes}.sh
}

# OpenSSH's server is unpacked and not installed, so that this machine gains no service.
fetch_sshd() (
  cd "$work" || exit
  apt-get -qq download openssh-server
  dpkg-deb -x openssh-server_*.deb "$CACHE/sshd"
)
