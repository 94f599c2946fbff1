#!/usr/bin/env bash
# Times `check` and `grade` after an edit, over a bare `nvcc -c` of the same file: for each lab's
# solution, and for the one of its mistakes that takes the longest. Run it on a quiet machine.
#   benchmarks/turnaround.sh [LAB...]     such as 05-tiled; all labs by default
# CLOCK=cpu adds up processor time instead, which a busy machine disturbs less.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
(($#)) || mapfile -t all < <(ls labs)
if [[ ${CLOCK:-} == cpu ]]; then TIMEFORMAT='%U %S'; else TIMEFORMAT='%R 0'; fi

seconds() { { time "$@" >/dev/null 2>&1 || true; } 2>&1 | awk '{ print $1 + $2 }'; }

# Prints the file, and the seconds of nvcc, check and grade.
measure() {
  local lab=$1 file=$2 answer=$scratch/answer.cu verb
  printf '%s %s' "${file##*/}" "$(seconds nvcc -arch=sm_80 -c "$file" -I"labs/$lab" -Icommon/include -o "$scratch/o")"
  for verb in check grade; do
    { cat "$file" && echo "long edited = $(date +%s%N);"; } >"$answer"
    printf ' %s' "$(seconds ./gpulab "$verb" --device sim "$lab" "$answer")"
  done
  echo
}

show() {
  awk -v lab="$1" '{ printf "| %s | %s | %.2f s | %.2f s (%.1f) | %.2f s (%.1f) |\n",
                     lab, $1, $2, $3, $3 / $2, $4, $4 / $2 }'
}

echo "| Lab | Answer | nvcc -c | check (times nvcc) | grade (times nvcc) |"
echo "|---|---|--:|--:|--:|"
for lab in "${@:-${all[@]}}"; do
  solution=$(echo "solutions/$lab"/*.cu)
  ./gpulab grade --device sim "$lab" "$solution" >/dev/null # what all answers share is built once
  measure "$lab" "$solution" | show "$lab"
  for file in "solutions/$lab"/mistakes/*.cu; do measure "$lab" "$file"; done |
    sort -k3,3 -g | tail -n 1 | show "$lab"
done
