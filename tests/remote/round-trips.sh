# shellcheck shell=bash disable=SC2016 # the inner shell expands these
# Figures for scripts/bench.sh: what a run costs over ssh, and how often it starts ssh.
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"

# start_sshd: OpenSSH on this machine, as the host `native`, with no emulator between.
start_sshd() {
  ssh-keygen -q -t ed25519 -N '' -f id
  cat > sshd_config << END
ListenAddress 127.0.0.1:2222
HostKey $WORK/id
AuthorizedKeysFile $WORK/id.pub
StrictModes no
PidFile none
END
  cat >> board/ssh_config << END
Host native
HostName 127.0.0.1
Port 2222
IdentityFile $WORK/id
UserKnownHostsFile $WORK/known_hosts
StrictHostKeyChecking accept-new
END

  # The server's users and its folder in /run exist only in its own mounts.
  cat > passwd << END
root:x:0:0::$WORK/tmp:/bin/sh
sshd:x:65534:65534::/run/sshd:/bin/false
END
  echo 'root:*:::::::' > shadow
  # scripts/bench/remote.sh unpacks the server into the cache, beside the board.
  local sshd=${BOARD%/*}/sshd/usr/sbin/sshd
  unshare --mount sh -ec '
    mount --bind passwd /etc/passwd
    mount --bind shadow /etc/shadow
    mount -t tmpfs none /run
    mkdir /run/sshd
    exec "$0" -D -f "$PWD/sshd_config"' "$sshd" &
  sshd_pid=$!
  trap 'kill "$sshd_pid"; clean_up' EXIT
  eventually ssh native true
}

start_board
start_sshd

# A run beside a bare ssh. The first run sends the agent, and is not timed.
for name in board native; do
  expect 0 armbench run p --target "ssh://$name"
  hyperfine -N --style none --warmup 2 --runs 15 --export-csv times.csv \
    "armbench run p --target ssh://$name" "ssh $name true" > /dev/null 2>&1 || fail hyperfine
  awk -F, -v name="$name" '
    NR == 2 { ours = $2 }
    NR == 3 { peer = $2 }
    END {
      printf "figure: a warm run of a no-op on ssh://%s: ", name
      printf "%.3f s beside %.3f s, ratio %.2f\n", ours, peer, ours / peer
    }' times.csv
done

# How much of that is the emulator's. Busybox's `time` prints lines such as "real 0m 0.83s".
ssh board '
  cd /tmp || exit
  echo "commands.c.executable = \"true\"" > program.toml
  for round in 1 2 3 4 5; do
    time ~/.cache/armbench-agent/agents/* run
  done' 2>&1 | awk '
  $1 == "real" {
    seconds += $3
    runs++
  }
  END {
    printf "figure: the same run, started on the emulated board itself: %.2f s\n", seconds / runs
  }'

# More repetitions must not mean more round trips. This ssh adds a line to `calls` at each start.
mkdir counting
cat > counting/ssh << END
#!/bin/sh
echo >> $WORK/calls
exec $(command -v ssh) "\$@"
END
chmod +x counting/ssh
for repetitions in 1 20; do
  : > calls
  PATH=$WORK/counting:$PATH expect 0 armbench benchmark p --target ssh --repetitions "$repetitions"
  echo "figure: $repetitions repetitions start ssh $(wc -l < calls) times"
done
