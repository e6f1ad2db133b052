# shellcheck shell=bash disable=SC2016 # the target expands these
# shellcheck source=tests/remote/lib.sh
. "$ROOT/tests/remote/lib.sh"
# Figures for scripts/bench.sh.

# OpenSSH on this machine, as the host `native`, with no emulator between. Its user and folder exist only in its own mounts.
start_sshd() {
  ssh-keygen -q -t ed25519 -N '' -f id
  printf '%s\n' "root:x:0:0::$WORK/tmp:/bin/sh" 'sshd:x:65534:65534::/run/sshd:/bin/false' > passwd
  echo 'root:*:::::::' > shadow
  printf '%s\n' 'ListenAddress 127.0.0.1:2222' "HostKey $WORK/id" "AuthorizedKeysFile $WORK/id.pub" 'StrictModes no' 'PidFile none' > sshd_config
  printf '%s\n' 'Host native' 'HostName 127.0.0.1' 'Port 2222' "IdentityFile $WORK/id" "UserKnownHostsFile $WORK/known_hosts" \
    'StrictHostKeyChecking accept-new' >> board/ssh_config
  unshare --mount sh -c 'mount --bind passwd /etc/passwd && mount --bind shadow /etc/shadow && mount -t tmpfs none /run && mkdir /run/sshd &&
    exec "$0" -D -f "$PWD/sshd_config"' "${BOARD%/*}/sshd/usr/sbin/sshd" &
  # shellcheck disable=SC2064 # it is meant to expand here
  trap "kill $!; clean_up" EXIT
  eventually ssh native true
}

start_board
start_sshd
for host in board native; do
  expect 0 armbench run p --target ssh://$host
  hyperfine -N --style none --warmup 2 --runs 15 --export-csv times.csv "armbench run p --target ssh://$host" "ssh $host true" > /dev/null 2>&1 || fail hyperfine
  awk -F, -v host=$host 'NR > 1 { mean[NR] = $2 } END { printf "figure: a warm run of a no-op on ssh://%s: %.3f s beside %.3f s, ratio %.2f\n", host, mean[2], mean[3], mean[2] / mean[3] }' times.csv
done
ssh board 'cd /tmp && echo "commands.c.executable = \"true\"" > program.toml &&
  for round in 1 2 3 4 5; do time ~/.cache/armbench-agent/agents/* run; done' 2>&1 |
  awk '$1 == "real" { sum += $3; runs++ } END { printf "figure: the same run, started on the emulated board itself: %.2f s\n", sum / runs }'

mkdir counting
printf '#!/bin/sh\necho >> %s\nexec %s "$@"\n' "$WORK/calls" "$(command -v ssh)" > counting/ssh
chmod +x counting/ssh
for repetitions in 1 20; do
  : > calls
  PATH=$WORK/counting:$PATH expect 0 armbench benchmark p --target ssh --repetitions $repetitions
  echo "figure: $repetitions repetitions start ssh $(wc -l < calls) times"
done
