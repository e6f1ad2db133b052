# shellcheck shell=bash
# The real inference runtimes, each as a folder that `instance add --prebuilt` takes. Needs common.sh.

RUNTIMES=$CACHE/runtimes
WHEELS=(onnxruntime==1.32.0 ai-edge-litert==2.4.1 onnx gguf)

# fetch_wheels: makes the Python environment $RUNTIMES/wheels, with ONNX Runtime and LiteRT.
fetch_wheels() {
  local folder=$RUNTIMES/wheels
  if [ -e "$folder/whole" ]; then
    return 0
  fi

  say "fetching the wheels of ONNX Runtime and LiteRT"
  need_packages python3-venv
  rm -rf "$folder"
  python3 -m venv "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check "${WHEELS[@]}"
  touch "$folder/whole"
}

# fetch_ocltst: makes $RUNTIMES/clr, the source of AMD's OpenCL driver and of its test harness.
fetch_ocltst() {
  if [ ! -d "$RUNTIMES/clr" ]; then
    say "fetching ocltst from Debian's source archive"
    debian_tarball rocm-hipamd rocm-hipamd_5.7.1.orig.tar.gz \
      c78490335233a11b4d8a5426ace7417c555f5e2325de10422df06c0f0f00f7eb "$RUNTIMES/clr"
  fi
}

# fetch_runtimes: all five, ocltst, and the tiny models in $RUNTIMES/models.
fetch_runtimes() {
  fetch_wheels
  fetch_llama
  fetch_armnn
  fetch_ocltst
  need_packages libdnnl-dev
  "$RUNTIMES/wheels/bin/python3" scripts/tiny-models.py "$RUNTIMES/models"
}

# fetch_llama: makes $RUNTIMES/llama, which runs Debian's llama.cpp for arm64 under qemu-user.
fetch_llama() {
  local folder=$RUNTIMES/llama name
  if [ -e "$folder/whole" ]; then
    return 0
  fi

  say "fetching llama.cpp from Debian's testing archive"
  unpack_for_arm64 "$folder" forky llama.cpp-tools llama.cpp-tests
  for name in llama-bench test-backend-ops; do
    emulate "$folder" "$(find "$folder/root/usr" -type f -name "$name" -perm -u+x -print -quit)"
  done
  rm -rf "$folder/apt"
  touch "$folder/whole"
}

# fetch_armnn: makes $RUNTIMES/armnn, which runs Debian's Arm NN and ArmCL under qemu-user.
fetch_armnn() {
  local folder=$RUNTIMES/armnn
  if [ -e "$folder/whole" ]; then
    return 0
  fi

  say "fetching Arm NN from Debian 13, and building its ExecuteNetwork"
  unpack_for_arm64 "$folder" trixie libarmnn-dev libarmnntfliteparser-dev \
    armnn-latest-cpu armnn-latest-ref libfmt-dev libcxxopts-dev
  build_execute_network "$folder"
  emulate "$folder" "$folder/root/usr/bin/ExecuteNetwork"
  rm -rf "$folder/apt"
  touch "$folder/whole"
}

# build_execute_network FOLDER: no binary package has it, so it is built from the source package,
# against the libraries in FOLDER/root.
build_execute_network() {
  local folder=$1 root=$1/root source=$1/apt/source
  local libraries=$root/usr/lib/aarch64-linux-gnu
  need_packages g++-aarch64-linux-gnu xz-utils

  mkdir -p "$source" "$root/usr/bin"
  (cd "$source" && apt-get -c "$folder/apt/conf" -qq source --download-only armnn > /dev/null)
  tar -xf "$source"/armnn_*.orig.tar.xz -C "$source" --strip-components=1

  local includes=(include src/armnn src/armnnUtils src/backends profiling tests tests/NetworkExecutionUtils
    third-party third-party/cxxopts)
  (
    cd "$source" || exit
    aarch64-linux-gnu-g++ -std=c++14 -w -DARMNN_TF_LITE_PARSER "${includes[@]/#/-I}" -idirafter "$root/usr/include" \
      tests/ExecuteNetwork/{ArmNNExecutor,ExecuteNetwork,ExecuteNetworkParams,ExecuteNetworkProgramOptions}.cpp \
      tests/ExecuteNetwork/FileComparisonExecutor.cpp tests/NetworkExecutionUtils/NetworkExecutionUtils.cpp \
      "$libraries"/{libarmnn.so,libarmnnTfLiteParser.so,libfmt.so} -Wl,--allow-shlib-undefined \
      -o "$root/usr/bin/ExecuteNetwork"
  )
}

# unpack_for_arm64 FOLDER SUITE PACKAGE...: unpacks them and all that they need into FOLDER/root.
unpack_for_arm64() {
  local folder=$1 suite=$2 mirror
  shift 2
  need_packages debian-archive-keyring qemu-user-static
  mirror=$(debian_mirror) || die "apt on this machine has no Debian mirror"

  rm -rf "$folder"
  { debian_source deb "$mirror" "$suite"; debian_source deb-src "$mirror" "$suite"; } |
    private_apt_init "$folder/apt" arm64
  apt-get -c "$folder/apt/conf" -qq install --download-only --no-install-recommends --yes "$@" > /dev/null
  unpack_debs "$folder/apt/cache/archives" "$folder/root"
  ln -sfT usr/lib "$folder/root/lib"
}

# emulate FOLDER EXECUTABLE: writes a script of its name in FOLDER/bin, which runs it under qemu-user.
emulate() {
  local folder=$1 executable=$2
  mkdir -p "$folder/bin"
  install -m 755 /dev/stdin "$folder/bin/${executable##*/}" << END
#!/bin/sh
exec qemu-aarch64-static -cpu cortex-a76 -L '$folder/root' '$executable' "\$@"
END
}
