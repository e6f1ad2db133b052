# shellcheck shell=sh disable=SC1091,SC2154 # tests/support/armcl.rs sets $ROOT and writes the files
# A stand-in for each of ArmCL's executables, which replays recorded output.
case $* in
  *--list-tests*) exec cat "$ROOT/test-list" ;;
  *--json-file*) cp "$ROOT/json" armcl.json ;;
esac

# Like the tuner, it reads the file that it is given and writes one.
cat ./*.csv > "$ROOT/given-tuning" 2> /dev/null
echo tuned >> tuner.csv

case $0 in
  */graph_*) exec cat "$ROOT/plain-log" ;;
esac
cat "$ROOT/log"
. "$ROOT/after-log"
