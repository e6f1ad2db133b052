# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables
# A bisection of the real ArmCL. It starts with a whole build.

# 32 commits on top of 24.11: the 21st slows a kernel, and the 16th and 17th do not build.
bench_bisect() (
  # shellcheck source=scripts/lib/armcl.sh
  . "$root/scripts/lib/armcl.sh"
  need_packages git jq
  fetch_armcl_source
  local source=$work/armcl
  cp -r "$ARMCL_SOURCE" "$source"
  commit_changes "$source"
  ARMBENCH=$armbench scripts/armcl-here.sh --source "$source" --set extra_cxx_flags=-O0 > /dev/null

  "$armbench" bisect armcl-graph --good base --bad main --json --results-dir "$work/runs" | jq -r '
    (.trials[0].build_seconds) as $ends
    | "named: \(.commit.subject); ratio \(.ratio); first kernel \(.kernels[0].name)",
      "steps: \([.steps[].outcome] | join(" "))",
      "seconds for the builds of both ends: \($ends | round)",
      "seconds for each later build: \([.trials[1:][].build_seconds | round] | join(" "))"'
)

# commit_changes FOLDER: makes ArmCL's source a repository with the tag `base` and 32 more commits.
commit_changes() (
  cd "$1" || exit
  local kernel=src/core/CL/cl_kernels/nhwc/dwc_native_fp_nhwc.cl number subject files
  mapfile -t files < <(printf '%s\n' src/gpu/cl/kernels/*.cpp)
  git init --quiet --initial-branch main
  git config user.name bench
  git config user.email bench@example.invalid
  git add --force .
  git commit --quiet --message "ArmCL 24.11"
  git tag base

  for number in $(seq 32); do
    subject="Change $number"
    echo "int armbench_change_$number() { return $number; }" >> "${files[number]}"
    case $number in
      16) echo '#error unfinished' >> "${files[0]}" ;;
      18) sed -i '$d' "${files[0]}" ;;
      21)
        subject="Slow the depthwise convolution"
        sed -i 's/^    int xi = xo \* STRIDE_X;/    for (volatile int i = 0; i < 1000; ++i);\n&/' "$kernel"
        ;;
    esac
    git commit --quiet --all --message "$subject"
  done
)
