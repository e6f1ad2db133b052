# shellcheck shell=bash disable=SC2154 # bench.sh sets armbench and work
# What a large input costs, beside a small one.

bench_inputs() {
  need_packages time
  local program=$work/programs/model size
  mkdir -p "$program"
  cat > "$program/program.toml" << 'END'
files = ["MODEL"]
env = { MODEL = "" }
commands.read = { executable = "head", args = ["-c1", "${MODEL}"] }
END
  for size in 4K 4G; do
    head -c "$size" /dev/urandom > "$work/$size"
  done

  local line="$armbench benchmark $program --results-dir $work/results --repetitions 100 --env MODEL=$work"
  /usr/bin/time -f 'the first run with 4 GiB: %e s' sh -c "$line/4G > /dev/null 2>&1"
  ratio '100 repetitions with 4 GiB, beside 4 KiB' 10 "$line/4G" "$line/4K"
  rm "$work/4G"
}
