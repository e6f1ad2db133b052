# shellcheck shell=sh disable=SC2154 # the test sets $instance
# ArmCL's validation suite, with six tests. Test 5 fails in both instances; `new` mends test 1, and
# breaks tests 2 and 3.
case $instance in new) failing="2 3 5" ;; *) failing="1 5" ;; esac
failed=0
for id in 1 2 3 4 5 6; do
  name="NEON/SoftmaxLayer/RunSmall@Shape=$id,4:Beta=<1>"
  case $* in *--list-tests*) echo "[$id, ALL, ACTIVE] $name"; continue ;; esac
  echo "Running [$id] '$name'"
  case $failing in *$id*)
    failed=$((failed + 1))
    case $id in
      5) echo "ERROR: ERROR: Expectation 'shape == \"4\" && is_valid' failed." ;;
      *) echo "ERROR: ERROR: $id values mismatched" ;;
    esac
  esac
  echo "  Wall clock/Wall clock time:    AVG=1.0000 us"
done
case $* in *--list-tests*) exit 0 ;; esac
echo "Executed 6 test(s) ($((6 - failed)) passed, 0 expected failures, $failed failed, 0 crashed, 0 disabled) in 1 second(s)"
exit 1
