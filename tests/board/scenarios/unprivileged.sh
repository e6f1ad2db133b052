# shellcheck shell=dash disable=SC2016 # the shell that su starts expands these
# The unprivileged user `bench`: without sudo, with Debian's sudo and a password, and with the
# grant that doctor shows.
# shellcheck source=tests/board/lib.sh
. /payload/lib.sh

PASSWORD=secret

# as_bench WORDS...: the user's shell reads the words as a line, so quotes must be quoted.
as_bench() {
  su bench -c "ARMBENCH_HOME=/home/bench/a $*"
}

# as_bench_on_terminal WORDS...: the same on a terminal, where it types the password when asked.
# The screen goes to /tmp/out, and ends with END and the exit code.
as_bench_on_terminal() {
  : > /tmp/out
  type_password |
    script -qfc "su bench -c 'ARMBENCH_HOME=/home/bench/a $*; echo END \$?'" /dev/null \
      > /tmp/out 2>&1
}

type_password() {
  eventually has_said Password
  sleep 1
  echo "$PASSWORD"
  # The terminal's input stays open until the command is over.
  eventually has_said '^END'
}

# install_sudo: gives the board Debian's sudo, and the user a password, but no rule yet.
install_sudo() {
  tar -xf /payload/sudo.tar -C /
  cat > /etc/pam.d/sudo << 'END'
auth required pam_unix.so
account required pam_permit.so
session required pam_permit.so
END
  sed -i 's/^bench:\*/bench:x/' /etc/passwd
  echo "bench:$(mkpasswd -m sha512 "$PASSWORD"):1::::::" > /etc/shadow

  mkdir -p /etc/sudoers.d
  cat > /etc/sudoers << 'END'
Defaults use_pty, !lecture
root ALL=(ALL) ALL
@includedir /etc/sudoers.d
END
}

# provide_install: this busybox has no `install`, which doctor's commands use.
provide_install() {
  cat > /usr/bin/install << 'END'
#!/bin/sh
# The source and the destination are the last two arguments.
shift $(($# - 2))
mkdir -p "${2%/*}" && cp "$1" "$2"
END
  chmod 755 /usr/bin/install
}

# doctors_commands: prints the two commands that doctor showed in /tmp/out, for root to run.
doctors_commands() {
  sed -n -e 's/.*\(sudo install .*\)/\1/p' -e 's/.*\(echo .bench .*\)/\1/p' /tmp/out |
    sed 's/sudo //'
}

unusual_limits
before=$(clocks)

# Without sudo, a benchmark runs unpinned with one warning, unless a pin was asked for.
expect 0 as_bench armbench benchmark p --repetitions 1
said 'unpinned: .*no right to set clocks'
same "$(grep -c warning: /tmp/out)" 1 "warnings"
expect 4 as_bench armbench benchmark p --require-pinned
expect 4 as_bench armbench benchmark p --gpu-freq max
same "$(clocks)" "$before"

# If sudo wants a password, armbench never asks without a terminal.
install_sudo
echo 'bench ALL=(root) ALL' > /etc/sudoers.d/password
expect 0 as_bench armbench benchmark p --repetitions 1
said 'a password is required'

# On a terminal it asks once.
as_bench_on_terminal armbench benchmark p --repetitions 2 --require-pinned
said '^END 0'
same "$(grep -c Password /tmp/out)" 1 "password prompts"
same "$(clocks)" "$before"

# It asks once for variants too, although the first needs no rights.
as_bench_on_terminal armbench benchmark p --repetitions 2 --gpu-freq keep --vary cpu-freq=keep,max
said '^END 0'
said 'policy2 1800 MHz'
same "$(clocks)" "$before"
rm /etc/sudoers.d/password

# Doctor's commands grant the right for good. The program and its results stay the user's.
provide_install
expect 0 as_bench armbench doctor
doctors_commands | sh > /dev/null || fail "doctor's commands failed"
expect 0 as_bench armbench benchmark p --repetitions 1 --require-pinned --live \
  --env "'DO=id -un; cat $POLICY2/scaling_cur_freq'"
said '^bench$'
said '^1800000$'
same "$(find results ! -user bench)" "" "results that are not the user's"

# A second user's grant leaves the first one's.
expect 0 armbench doctor
sed -n 's/.*echo .USER \(.*\)/echo '"'"'second \1/p' /tmp/out | sed 's/sudo //' | sh > /dev/null
same "$(cut -d ' ' -f 1 /etc/sudoers.d/armbench | xargs)" "bench second" "users with a grant"

# Whatever the user's umask, the next user can read the journal.
expect 0 su bench -c 'umask 077; ARMBENCH_HOME=/home/bench/a armbench clocks pin'
same "$(stat -c %a /run/armbench /run/armbench/journal.json | xargs)" "755 644" "modes"
expect 0 as_bench armbench clocks restore

# The grant covers no other command line.
expect 1 as_bench sudo -n /usr/local/libexec/armbench-guardian own-guardian /tmp/x
same "$(clocks)" "$before"

# Only root can read the hardware's clock, so this shows that the guardian watches.
echo 600000 > "$RIG/fw_cap_khz"
expect 4 as_bench armbench benchmark p --repetitions 1 --retries 0
echo 0 > "$RIG/fw_cap_khz"

# The guardian is root's and armbench is the user's. When the user kills armbench, all is put back.
start_waiting su bench -c 'ARMBENCH_HOME=/home/bench/a exec armbench "$@"' -- sh
same "$(stat -c %U "/proc/$(guardian)") $(stat -c %U "/proc/$running")" "root bench"
as_bench kill -9 "-$running"
back_to "$before" "not restored after kill -9"
eventually is_gone "$(cat started)" || fail "the orphan lives"

# The user's own profile names files that are no clocks. Root's rights are not used for it, whether
# the user runs armbench or root does.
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
expect 2 armbench benchmark p --results-dir /tmp/scenario/results
said 'belongs to bench'
expect 0 armbench trust .
for runner in as_bench env; do
  expect 0 "$runner" armbench benchmark p --repetitions 1 --live \
    --results-dir /tmp/scenario/results --env DO=true
  said 'root-owned profiles'
done

# The same profile counts once root owns it.
mkdir -p /etc/armbench/boards
cp meta/boards/mine.toml /etc/armbench/boards
expect 0 as_bench armbench clocks pin
differs_from "$load" "$RIG/load" || fail "a root-owned profile was not used"
expect 0 as_bench armbench clocks restore
same "$(cat "$RIG/load") $(clocks)" "$load $before"
