# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# Known failures with a star.

# Parsing a log with 4,000 such lines, beside parsing it with 400.
bench_wildcards() {
  local tests=${WILDCARD_TESTS:-200000} log=$work/log shape
  awk -v tests="$tests" 'BEGIN {
    print "[==========] Running " tests " tests from 1 test suite."
    for (id = 0; id < tests; id++) {
      name = "CL/Operator" (id % 3000) "/F32.Run/" id
      print "[ RUN      ] " name
      print "[       OK ] " name " (1 ms)"
    }
    print "[==========] " tests " tests from 1 test suite ran. (1 ms total)"
  }' > "$log"

  for shape in 'CL/Operator%g/F16.Run/*' '*/Operator%g/F16.*'; do
    seq -f "$shape" 400 > "$work/few"
    seq -f "$shape" 4000 > "$work/many"
    ratio "parse $tests tests with 4,000 lines like ${shape/\%g/N}, beside 400" 3 \
      "$armbench parse $log --known-failures $work/many" \
      "$armbench parse $log --known-failures $work/few"
  done
  rm "$log"
}
