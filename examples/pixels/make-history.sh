#!/bin/bash
# Makes the git repository of the tutorial: this program, and twelve commits after its tag v1.0.
# One of them makes it slower.
#   examples/pixels/make-history.sh NEW_FOLDER
set -euo pipefail

if [ $# -ne 1 ] || [ -e "$1" ]; then
  echo "usage: $0 NEW_FOLDER" >&2
  exit 2
fi
mkdir -p "$1"
cp "$(dirname "$0")"/{Makefile,main.c,kernels.cl} "$1"
cd "$1"

# With these and fixed dates, every reader gets the hashes that the tutorial shows.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_{AUTHOR,COMMITTER}_NAME=tutorial GIT_{AUTHOR,COMMITTER}_EMAIL=tutorial@localhost
day=0

# commit SUBJECT
commit() {
  day=$((day + 1))
  export GIT_{AUTHOR,COMMITTER}_DATE="2026-03-$((10 + day)) 12:00 +0000"
  git add --all
  git commit --quiet --message "$1"
}

# edit FILE SED_SCRIPT SUBJECT
edit() {
  sed -i "$2" "$1"
  commit "$3"
}

git init --quiet --initial-branch main
printf '%s\n' /pixels /picture.f32 /results /tmp > .gitignore
commit 'Add the three stages'
git tag v1.0

edit Makefile 's/-O2/-O2 -Wall/' 'Turn on warnings'
edit kernels.cl 's/Makes the negative/Swaps black and white/' 'Reword a comment'
edit main.c 's/draw_frame/render/' 'Shorten a name'
edit kernels.cl 's/size_t i =/const size_t i =/' 'Make the indexes constant'
edit main.c 's/find a device/find an OpenCL device/' 'Say which device is missing'
edit kernels.cl 's/float \*out/float *restrict out/' 'Promise that outputs do not overlap'
edit kernels.cl 's/v \* v \* v/pow(v, 3)/' 'Tidy the formulas'
edit main.c 's/latest/previous/' 'Name the buffer after its place'
edit Makefile 's/-Wall/-Wall -Wextra/' 'Turn on more warnings'
edit kernels.cl 's/float v =/const float v =/' 'Make the brightness constant'
edit main.c 's/make a queue/make a command queue/' 'Reword a message'
edit kernels.cl 's/1 - in/1.0f - in/' 'Spell a float as one'
echo "Made $1, with the tag v1.0 and 12 later commits"
