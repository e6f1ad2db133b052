# shellcheck shell=sh
# A stand-in for `ssh OPTIONS -- HOST COMMAND`, in a sandbox's bin/. It notes each call in bin/calls.
bin=${0%/*}
printf '%.200s\n' "$*" >> "$bin/calls"

while [ "$1" != -- ]; do shift; done
host=$2
command=$3
if [ -e "$bin/$host.down" ]; then
  echo "ssh: connect to host $host: No route to host" >&2
  exit 255
fi

cd "$bin/.." || exit
export ARMBENCH_HOME="$PWD/on-$host" BOARD="$host"
if [ -d "sys-of-$host" ]; then
  export ARMBENCH_SYSFS="$PWD/sys-of-$host"
fi
# A login's greeting, which armbench must read past.
echo Welcome
exec sh -c "$command"
