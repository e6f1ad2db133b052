# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# What a target costs, and what a second node gains.

bench_remote() {
  need_packages hyperfine libwrap0
  # Unpacked and not installed, so that this machine gains no service.
  [ -d "$CACHE/sshd" ] || (cd "$work" && apt-get -qq download openssh-server && dpkg-deb -x openssh-server_*.deb "$CACHE/sshd")
  ARMBENCH=$armbench scripts/remote-test.sh "$root/tests/remote/round-trips.sh" "$root/tests/remote/two-nodes.sh"
}
