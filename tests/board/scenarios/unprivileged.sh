# shellcheck shell=dash disable=SC2016
# An unprivileged user: without sudo, with Debian's sudo and a password, and with the grant that doctor shows.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

unusual_limits
before=$(clocks)
as_bench() { su bench -c "ARMBENCH_HOME=/home/bench/a $*"; }

expect 0 as_bench armbench benchmark p --repetitions 1
said 'unpinned: .*no right to set clocks'
same "$(grep -c warning: /tmp/out)" 1 "warnings"
expect 4 as_bench armbench benchmark p --require-pinned
expect 4 as_bench armbench benchmark p --gpu-freq max
same "$(clocks)" "$before"

tar -xf /payload/sudo.tar -C /
printf 'auth required pam_unix.so\naccount required pam_permit.so\nsession required pam_permit.so\n' > /etc/pam.d/sudo
sed -i 's/^bench:\*/bench:x/' /etc/passwd
echo "bench:$(mkpasswd -m sha512 secret):1::::::" > /etc/shadow
mkdir -p /etc/sudoers.d
printf 'Defaults use_pty, !lecture\nroot ALL=(ALL) ALL\n@includedir /etc/sudoers.d\n' > /etc/sudoers
echo 'bench ALL=(root) ALL' > /etc/sudoers.d/password

expect 0 as_bench armbench benchmark p --repetitions 1
said 'a password is required'
# terminal PASSWORD COMMAND: answers the prompt on a terminal.
# shellcheck disable=SC2094 # it reads the screen as that is written
terminal() {
  local password=$1
  shift
  : > /tmp/out
  { eventually grep -q Password /tmp/out; sleep 1; echo "$password"; eventually grep -q '^END' /tmp/out; } |
    script -qfc "su bench -c 'ARMBENCH_HOME=/home/bench/a $*; echo END \$?'" /dev/null > /tmp/out 2>&1
}
terminal secret armbench benchmark p --repetitions 2 --require-pinned
said '^END 0'
same "$(grep -c Password /tmp/out)" 1 "password prompts"
same "$(clocks)" "$before"

rm /etc/sudoers.d/password
# This busybox has no install; the source and the destination are its last two arguments.
printf '#!/bin/sh\nshift $(($# - 2)); mkdir -p "${2%%/*}" && cp "$1" "$2"\n' > /usr/bin/install
chmod 755 /usr/bin/install
expect 0 as_bench armbench doctor
sed -n 's/.*\(sudo install .*\)/\1/p; s/.*\(echo .bench .*\)/\1/p' /tmp/out | sed 's/sudo //' | sh > /dev/null || fail "doctor's commands failed"
expect 0 as_bench armbench benchmark p --repetitions 1 --require-pinned --live --env "'DO=id -un; cat $P2/scaling_cur_freq'"
said '^bench$'
said '^1800000$'
same "$(find results ! -user bench)" "" "results that are not the user's"
expect 1 as_bench sudo -n /usr/local/libexec/armbench-guardian own-guardian /tmp/x
same "$(clocks)" "$before"

# Only root can read the hardware's clock, so this shows that the guardian watches.
echo 600000 > "$RIG/fw_cap_khz"
expect 4 as_bench armbench benchmark p --repetitions 1 --retries 0
echo 0 > "$RIG/fw_cap_khz"

start_waiting su bench -c 'ARMBENCH_HOME=/home/bench/a exec armbench "$@"' -- sh
same "$(stat -c %U "/proc/$(guardian)") $(stat -c %U "/proc/$running")" "root bench"
as_bench kill -9 "-$running"
back_to "$before" "not restored after kill -9"
eventually is_gone "$(cat started)" || fail "the orphan lives"

# The user's own profile names files that are no clocks. It counts only once root owns it.
mkdir -p meta/boards
cat > meta/boards/mine.toml << END
[[domains]]
kind = "gpu"
folders = ["$RIG"]
steps = [{ file = "temp" }]
unit = "Hz"
fixed = { file = "load" }
END
chown -R bench meta
load=$(cat "$RIG/load")
for runner in as_bench env; do
  expect 0 $runner armbench benchmark p --repetitions 1 --live --results-dir /tmp/scenario/results --env DO=true
  said 'root-owned profiles'
done
mkdir -p /etc/armbench/boards
cp meta/boards/mine.toml /etc/armbench/boards
expect 0 as_bench armbench clocks pin
[ "$(cat "$RIG/load")" != "$load" ] || fail "a root-owned profile was not used"
expect 0 as_bench armbench clocks restore
same "$(cat "$RIG/load") $(clocks)" "$load $before"
