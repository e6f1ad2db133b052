# shellcheck shell=dash
# As on an RK3588, the big cluster's clock raises the little one's minimum. That floor must not
# become the user's request, nor hide it.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

shows_minimum() { [ "$(cat "$POLICY0/scaling_min_freq")" = "$1" ]; }

raise_floor() {
  echo performance > "$POLICY2/scaling_governor"
  eventually shows_minimum 1416000 || fail "the floor did not rise"
}

# slow_down_soon: the big cluster slows down just as the guardian starts its work.
slow_down_soon() {
  eventually test -e "$JOURNAL"
  sleep 0.1
  echo powersave > "$POLICY2/scaling_governor"
}

echo 1 > "$RIG/floor"
for minimum in 408000 816000; do
  request_widest_limits
  echo "$minimum" > "$POLICY0/scaling_min_freq"
  before=$(requests)

  raise_floor
  slow_down_soon &
  expect 0 armbench benchmark p --repetitions 1
  wait
  same "$(requests)" "$before" "a floor that fell was taken for a request"

  raise_floor
  expect 0 armbench benchmark p --repetitions 1
  never_said warning
  same "$(requests)" "$before" "a floor that stayed hid the request"
done

# A big cluster that is kept is slowed only until the little one is read.
expect 0 armbench benchmark p --repetitions 1 --cpu-freq big=keep \
  --env "DO=grep -qx 1800000 $POLICY2/scaling_max_freq"
same "$(requests)" "$before" "with the big cluster kept"
