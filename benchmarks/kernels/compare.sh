#!/usr/bin/env bash
# Models every case in h100.tsv and h200.tsv, and prints how it compares with its card. Needs no GPU.
#   compare.sh [PATTERN]    only the rows that match, such as transpose
set -euo pipefail
cd "$(dirname "$0")"
report=$(mktemp)
trap 'rm -f "$report"' EXIT

# The first value of a field among the report's kernels.
field() { sed -n '/^ "kernels"/,$s/^ *"'"$1"'": "\?\([^",]*\).*/\1/p' "$report" | sed -n "${2:-1}p"; }

read -r _ _ _ counters <h100.tsv
# The card, the program, the case, its time and its counters, of which h200.tsv has none.
rows() { awk 'FNR > 1 { while (NF < 9) $(NF + 1) = 0; print substr(FILENAME, 1, 4), $0 }' h?00.tsv; }
rows | grep -E "${1:-.}" | while read -r card program case measured; do
  ../../gpulab run --chip "$card" --estimate --json "$report" "$program.cu" -- "$case" </dev/null >/dev/null 2>&1 ||
    { echo "gpulab could not run $program.cu -- $case" >&2 && exit 1; }
  ours=$(for name in modelled_ms $counters; do field "$name"; done | xargs)
  echo "$program $case $measured $ours $(field name 2)"
done | awk '
  function ratio(ours, theirs) { return theirs > 0 ? sprintf("%.2f", ours / theirs) : "-" }
  function error(ours, theirs) { return ours > theirs ? ours / theirs - 1 : 1 - ours / theirs }
  BEGIN {
    format = "%-18s %-42s %11s %9s %9s %8s %10s  %s\n"
    print "From `time` to `wavefronts`, the columns are modelled over measured."
    printf format, "program", "case", "measured ms", "time", "requests", "sectors", "wavefronts", "bottleneck"
  }
  {
    bottleneck = $17; for (i = 18; i <= NF; ++i) bottleneck = bottleneck " " $i
    printf format, $1, $2, $3, ratio($10, $3), ratio($11 + $13, $4 + $6), ratio($12 + $14, $5 + $7),
      ratio($15 + $16, $8 + $9), bottleneck
    # Each program keeps its errors in order.
    if (!($1 in count)) programs[++known] = $1
    for (i = ++count[$1]; i > 1 && errors[$1, i - 1] > error($10, $3); --i) errors[$1, i] = errors[$1, i - 1]
    errors[$1, i] = error($10, $3)
    near[$1] += error($10, $3) <= 0.2
  }
  END {
    printf "\n%-18s %6s %13s %11s %6s\n", "program", "cases", "median error", "within 20%", "worst"
    for (i = 1; i <= known; ++i) {
      name = programs[i]; n = count[name]
      median = (errors[name, int((n + 1) / 2)] + errors[name, int(n / 2) + 1]) / 2
      printf "%-18s %6d %12.0f%% %11d %5.0f%%\n", name, n, 100 * median, near[name], 100 * errors[name, n]
    }
  }'
