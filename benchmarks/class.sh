#!/usr/bin/env bash
# Times grade-class on a Canvas download, beside compiling the same files on the same cores.
#
#   benchmarks/class.sh [STUDENTS] [LAB]        200 and 05-tiled by default
#
# Every file differs, so no cache serves it. Two in three are right answers, which cost the most.
set -euo pipefail
cd "$(dirname "$0")/.."
students=${1:-200} lab=${2:-05-tiled}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

right=(solutions/"$lab"/*.cu solutions/"$lab"/alternatives/*.cu)
wrong=(solutions/"$lab"/mistakes/*.cu)
mkdir "$work/class"
for ((i = 0; i < students; i++)); do
  answer=${right[i / 3 % ${#right[@]}]}
  ((i % 3 != 2)) || answer=${wrong[i / 3 % ${#wrong[@]}]}
  {
    cat "$answer"
    echo "long student_$i = $(date +%N | sed 's/^/1/');"
  } >"$work/class/student_$((10000 + i))_$((90000 + i))_answer.cu"
done
tar -czf "$work/class.tar.gz" -C "$work/class" .

# Prints the command's figures, and leaves its wall and processor seconds in $wall and $cpu.
measure() {
  local title=$1 user system kilobytes
  shift
  /usr/bin/time --output="$work/time" --format='%e %U %S %M' "$@" >/dev/null
  read -r wall user system kilobytes <"$work/time"
  cpu=$(awk "BEGIN { print $user + $system }")
  printf '%-12s %8.1f s %8.1f s of processor %6d MB in the largest process\n' \
    "$title" "$wall" "$cpu" $((kilobytes / 1024))
}

./gpulab grade "$lab" "${right[0]}" --device sim >/dev/null # sets up
grade=(./gpulab grade-class "$lab" "$work/class.tar.gz" --out "$work/marks" --device sim)
measure grade-class "${grade[@]}"
class_wall=$wall class_cpu=$cpu
measure "run again" "${grade[@]}"
printf '%s\n' "$work"/class/*.cu >"$work/files"
measure "nvcc -c" xargs --arg-file="$work/files" --max-procs="${GPULAB_JOBS:-$(nproc)}" -I{} \
  nvcc -w -c {} -I"labs/$lab" -Icommon/include -o {}.o
awk "BEGIN { printf \"%.2f times the compile time (%.2f by processor time)\n\",
             $class_wall / $wall, $class_cpu / $cpu }"
