# shellcheck shell=sh disable=SC1090,SC2154 # tests/support/armcl.rs sets $ROOT and writes the files
# A stand-in for arm_compute_validation, with twelve tests whose ids are 10, 20, ... 120.
# It starts no other process, so that it stays far inside a test's time limit on a busy machine.
ids=...
is_listing=false
for argument; do
  case $argument in
    --filter-id=*) ids=${argument#*=} ;;
    --list-tests) is_listing=true ;;
  esac
done

# is_chosen ID: $ids is a list such as `10,30,...,60` or `70,...`, in which `...` spans a range.
is_chosen() {
  rest=$ids,
  previous=0
  while [ -n "$rest" ]; do
    item=${rest%%,*}
    rest=${rest#*,}
    if [ "$item" = "$1" ]; then
      return 0
    elif [ "$item" != ... ]; then
      previous=$item
    elif [ "$previous" -lt "$1" ] && { [ -z "$rest" ] || [ "$1" -lt "${rest%%,*}" ]; }; then
      return 0
    fi
  done
  return 1
}

total=0
failed=0
for id in 10 20 30 40 50 60 70 80 90 100 110 120; do
  is_chosen $id || continue
  if $is_listing; then
    echo "[$id, ALL, ACTIVE] CL/T(x)@n=$id"
    continue
  fi

  echo $id >> "$ROOT/started-tests"
  total=$((total + 1))
  [ ! -e "$ROOT/crash-early" ] || kill -SEGV $$
  echo "Running [$id] 'CL/T(x)@n=$id'"
  [ ! -e "$ROOT/inside-$id" ] || . "$ROOT/inside-$id"
  echo "  Wall clock/Wall clock time:    AVG=1.0000 us"
done

if ! $is_listing; then
  echo "Executed $total test(s) ($((total - failed)) passed, 0 expected failures, $failed failed, 0 crashed, 0 disabled) in 1 second(s)"
fi
[ $failed = 0 ]
