#!/usr/bin/env bash
# Grades right answers again and again under fresh seeds, twice as many at a time as there are
# cores, and counts the verdicts. Run it again with the same folder to carry on. Needs jq.
#   benchmarks/soak.sh FOLDER [GRADINGS]
set -euo pipefail
out=$(realpath -m "${1:?usage: benchmarks/soak.sh FOLDER [GRADINGS]}")
gradings=${2:-1000}
cd "$(dirname "$0")/.."
mkdir -p "$out"
touch "$out/verdicts.tsv"

# Every solution and alternative. The later labs take several times as long, so come up less.
answers=(solutions/*/*.cu solutions/*/alternatives/*.cu)
for _ in 1 2 3; do answers+=(solutions/0[0-6]*/*.cu solutions/0[0-6]*/alternatives/*.cu); done

# A report is kept only if its verdict is not full marks.
grade_one() {
  local number=$1 answer=$2 verdict=wrong status=0 seed lab
  seed=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
  lab=$(cut -d/ -f2 <<<"$answer")
  ./gpulab grade "$lab" "$answer" --device sim --seed "$seed" --json "$out/$number.json" \
    >/dev/null || status=$?
  if ((status == 0)) && jq -e '.score == .max_score' "$out/$number.json" >/dev/null; then
    verdict=right
    rm "$out/$number.json"
  elif ((status == 2)); then
    verdict=not-graded
  elif ((status > 2)); then
    return 255 # interrupted
  fi
  printf '%s\t%s\t%s\t%s\n' "$number" "$verdict" "$answer" "$seed" >>"$out/verdicts.tsv"
}
export -f grade_one
export out

./gpulab list >/dev/null # builds it
seq "$gradings" | { grep -vxFf <(cut -f1 "$out/verdicts.tsv") || true; } |
  while read -r number; do echo "$number ${answers[number % ${#answers[@]}]}"; done |
  xargs --no-run-if-empty --max-lines=1 --max-procs=$((2 * $(nproc))) bash -c 'grade_one "$@"' _

cut -f2 "$out/verdicts.tsv" | sort | uniq -c
awk -F'\t' '$2 != "right" { print; failed = 1 } END { exit failed }' "$out/verdicts.tsv"
