# shellcheck shell=sh disable=SC2154 # the test sets $instance
# ArmCL's benchmark of a graph. Its figures depend on the instance, the threads and how often it
# has started. In `new`, the depthwise kernel is slower and the softmax kernel is gone.
starts=${0%/build/*}/starts
echo >> "$starts"
noise=$(($(wc -l < "$starts") * 7 % 5))

case $* in *--threads=2*) gemm=60 ;; *) gemm=110 ;; esac
case $* in *--threads=3*) echo "ERROR: three threads are too many"; exit 1 ;; esac
case $instance in new) depthwise=45 ;; *) depthwise=12 ;; esac
total=$((gemm + depthwise + 3))

# Prints a measurement of about $2 ms, and adds its samples to the JSON file.
comma=
measurement() {
  echo "  $1:    AVG=$2.5000 ms, STDDEV=0.10 %, MIN=$2.0000 ms, MAX=$2.9000 ms, MEDIAN=$2.5000 ms"
  raw="$2.${noise}25,$2.$((noise + 2))5,$2.$((noise * 2))75"
  printf '%s"%s" : {"raw" : [%s],"unit" : "ms"}' "$comma" "$1" "$raw" >> armcl.json
  comma=,
}

echo "Iterations = 4"
echo "Running [0] 'Examples/benchmark_graph_mobilenet'"
echo "Target : Neon"
printf '{"tests" : {"Examples/benchmark_graph_mobilenet" : {"errors" : [], "measurements" : {' > armcl.json
case $* in *SCHEDULER_TIMER*)
  measurement "SchedulerTimer/Conv2d_0/CpuGemmKernel #0" "$gemm"
  measurement "SchedulerTimer/Conv2d_1/CpuDepthwiseKernel #1" "$depthwise"
  [ "$instance" = new ] || measurement "SchedulerTimer/Logits/CpuSoftmaxKernel #2" 1
esac
measurement "Wall clock/Wall clock time" "$total"
echo '}}}}' >> armcl.json
echo "Executed 1 test(s) (1 passed, 0 expected failures, 0 failed, 0 crashed, 0 disabled) in 1 second(s)"
