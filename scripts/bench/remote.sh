# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# What a target costs, and what a second node gains.

bench_remote() {
  need_packages hyperfine
  ARMBENCH=$armbench scripts/remote-test.sh "$root/tests/remote/round-trips.sh" "$root/tests/remote/two-nodes.sh"
}
