#!/usr/bin/env bash
# Grades each lab's skeleton, solution, alternatives and slow mistakes on the simulator and on the
# GPU, and prints a row for each. The reports go into FOLDER. Needs jq.
#   benchmarks/timing/speed-points.sh FOLDER LAB...      such as 05-tiled
set -euo pipefail
out=$(realpath -m "${1:?usage: benchmarks/timing/speed-points.sh FOLDER LAB...}")
shift
cd "$(dirname "$0")/../.."
mkdir -p "$out"

row() {
  local answer=$1 report=$out/${1//\//_} device
  for device in sim gpu; do
    ./gpulab grade "$(cut -d/ -f2 <<<"$answer")" "$answer" --device $device \
      --json "$report.$device.json" >/dev/null || true
  done
  jq -rs --arg answer "$answer" '
    def rounded: if . then . * 1000 | round / 1000 else "-" end;
    def speed: (.speed.ratio | rounded), .categories.speed.score;
    [$answer, (.[0] | speed), (.[1] | speed, (.speed.measured_ms | rounded), .exit_status)] | @tsv
  ' "$report".{sim,gpu}.json
}
export -f row
export out

printf 'answer\tmodelled_ratio\tmodelled_points\tmeasured_ratio\tmeasured_points\tms\texit\n'
# A wrong answer is never sent to the GPU, so it costs the card nothing.
# shellcheck disable=SC2016 # the inner shell expands it
for lab in "$@"; do
  ls labs/"$lab"/*.cu solutions/"$lab"/{.,alternatives,mistakes}/*.cu
done | sed 's|/\./|/|' | xargs --max-args=1 --max-procs=$(($(nproc) / 3 + 1)) bash -c 'row "$1"' _
