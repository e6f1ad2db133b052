# shellcheck shell=dash
# With fast switching, a cluster on which nothing runs takes its pin only when it wakes.
# kernel: isolcpus=2,3
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

use_fast_switching
before=$(clocks)

for step in max min max; do
  expect 0 armbench benchmark p --repetitions 2 --retries 0 --cpu-freq "$step"
  said 'Clocks  *pinned'
done
back_to "$before"

# In a cpuset, neither armbench nor the program can wake it, and it does not matter.
mkdir /tmp/cpuset
mount -t cgroup -o cpuset none /tmp/cpuset
mkdir /tmp/cpuset/little
echo 0-1 > /tmp/cpuset/little/cpuset.cpus
echo 0 > /tmp/cpuset/little/cpuset.mems
echo $$ > /tmp/cpuset/little/tasks
for step in min max; do
  expect 0 armbench benchmark p --repetitions 2 --retries 0 --cpu-freq "$step"
done
back_to "$before"
