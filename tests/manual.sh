#!/bin/bash
# Runs a page's commands in the current folder, one after the other in one shell.
#   tests/manual.sh KIND PAGE
#
# A block's opening fence says where it can run:
#   sh            on stand-ins, as the kind `quick`
#   sh armcl      on the real ArmCL
#   sh runtimes   on the real runtimes, with tiny models
#   sh install    in scripts/install-test.sh
#   sh readme     the README has the same commands, and its tests run them
#   sh ci         CI itself runs it
#   sh untried    it has never run
# A block of another language whose fence names a file, as in `toml sweep.toml`, is written to that file.
# A command must exit with 0, or with N if its comment says "exit N".
set -uo pipefail

page=$2
wanted_fence="sh $1"
if [ "$1" = quick ]; then
  wanted_fence='sh'
fi

fence=''
block_file=''
pending_command=''
commands_run=0

fail() {
  echo "$page: $*" >&2
  exit 1
}

# A closing fence starts a block with an empty name: the prose.
start_block() {
  fence=$1
  block_file=''
  if [[ $fence == *' '* && $fence != 'sh '* ]]; then
    block_file=${fence#* }
    mkdir -p "$(dirname "$block_file")"
    : > "$block_file"
  fi
}

# A line that ends in a backslash is joined to the next.
add_command_line() {
  pending_command+=${1%\\}
  if [[ $1 != *\\ ]]; then
    run_command "$pending_command"
    pending_command=''
  fi
}

run_command() {
  echo "\$ $1" >&2
  eval "$1" 3<&-
  local code=$?
  if [[ $code -ne 0 && $1 != *"#"*"exit $code"* ]]; then
    fail "exit $code: $1"
  fi
  commands_run=$((commands_run + 1))
}

# The page is read from descriptor 3, so that its commands keep stdin.
while IFS= read -r -u 3 line; do
  if [[ $line == '```'* ]]; then
    start_block "${line#'```'}"
  elif [ "$fence" = "$wanted_fence" ]; then
    add_command_line "$line"
  elif [ -n "$block_file" ]; then
    printf '%s\n' "$line" >> "$block_file"
  fi
done 3< "$page"

if [ $commands_run -eq 0 ]; then
  fail "there is no block \`$wanted_fence\`"
fi
