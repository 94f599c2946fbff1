#!/usr/bin/env bash
# Times grade-class on a Canvas download, beside compiling the same files on the same cores.
#
#   benchmarks/class.sh [STUDENTS] [LAB]        200 and 05-tiled by default
#   UNUSABLE=1 benchmarks/class.sh 2000         only the work that could grow with the class
#
# Every file differs, so no cache serves it. Two in three are right answers, which cost the most.
# With UNUSABLE each is refused at once, and the second run finds a real result stored for each.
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
    [[ -z ${UNUSABLE:-} ]] || echo '%PDF-1.7'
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

./gpulab grade "$lab" "${right[0]}" --device sim --json "$work/real.json" >/dev/null # sets up
grade=(./gpulab grade-class "$lab" "$work/class.tar.gz" --out "$work/marks" --device sim)
measure grade-class "${grade[@]}"
class_wall=$wall class_cpu=$cpu
if [[ -n ${UNUSABLE:-} ]]; then
  for result in "$work"/marks/store/results/*.json; do cp "$work/real.json" "$result"; done
fi
measure "run again" "${grade[@]}"
[[ -z ${UNUSABLE:-} ]] || exit 0
printf '%s\n' "$work"/class/*.cu >"$work/files"
measure "nvcc -c" xargs --arg-file="$work/files" --max-procs="${GPULAB_JOBS:-$(nproc)}" -I{} \
  nvcc -w -c {} -I"labs/$lab" -Icommon/include -o {}.o
awk "BEGIN { printf \"%.2f times the compile time (%.2f by processor time)\n\",
             $class_wall / $wall, $class_cpu / $cpu }"
