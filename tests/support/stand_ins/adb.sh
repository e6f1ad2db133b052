# shellcheck shell=sh
# A stand-in for `adb -s SERIAL push|shell ...`, in a sandbox's bin/. Like an old adb, it refuses long
# commands, takes no input, mixes the streams, ends lines as a terminal does, and always exits with 0.
export ARMBENCH_HOME="${0%/*}/../on-$2"
case $3 in
  push) mkdir -p "${5%/*}" && cp "$4" "$5" ;;
  shell) [ ${#4} -lt 1000 ] && sh -c "$4" < /dev/null 2>&1 | sed -u 's/$/\r/' ;;
esac
exit 0
