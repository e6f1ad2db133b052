#!/bin/bash
# Runs a page's commands in the current folder, one after the other in one shell.
#   tests/manual.sh KIND PAGE
# A block's fence says where it can run: `sh` on stand-ins (the kind `quick`), `sh armcl` on the real ArmCL, and
# `sh install` in scripts/install-test.sh. `sh ci` is what CI itself runs, and `sh untried` has never run.
# A block of another language whose fence names a file, as in `toml sweep.toml`, is written to that file.
# A command must exit with 0, or with N if its comment says "exit N".
set -uo pipefail
fence=$(echo "sh ${1#quick}" | xargs) page=$2 block='' command='' ran=0

fail() { echo "$page: $*" >&2; exit 1; }

while IFS= read -r -u 3 line; do
  if [[ $line == '```'* ]]; then
    block=${line#'```'} file=''
    [[ $block != *' '* || $block == 'sh '* ]] || { file=${block#* } && mkdir -p "$(dirname "$file")" && : > "$file"; }
  elif [ "$block" = "$fence" ]; then
    command+=${line%\\}
    [[ $line != *\\ ]] || continue
    echo "\$ $command" >&2
    eval "$command" 3<&-
    code=$?
    [[ $code -eq 0 || $command == *"#"*"exit $code"* ]] || fail "exit $code: $command"
    command='' ran=$((ran + 1))
  elif [ -n "${file:-}" ]; then
    printf '%s\n' "$line" >> "$file"
  fi
done 3< "$page"
[ $ran -gt 0 ] || fail "there is no block \`$fence\`"
