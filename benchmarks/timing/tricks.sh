#!/usr/bin/env bash
# On a GPU: grades one answer ten times, then with each trick in tricks.cu, then under each weaker
# confinement. Prints a row for each. The reports go into FOLDER. Needs jq.
#   benchmarks/timing/tricks.sh FOLDER
set -euo pipefail
out=$(realpath -m "${1:?usage: benchmarks/timing/tricks.sh FOLDER}")
cd "$(dirname "$0")/../.."
mkdir -p "$out"

# Arguments: a name, the command, and nvcc's flags.
row() {
  ./gpulab "$2" tiled benchmarks/timing/tricks.cu --device gpu --nvcc-args="$3" \
    --json "$out/$1.json" >/dev/null || true
  jq -r --arg name "$1" '[$name, .exit_status, .speed.ratio, .categories.speed.score,
    .message + (.rubric[-1].detail // ""),
    ([.tests[] | select(.name == "Large.Ragged") | .output] | add)] | @tsv' "$out/$1.json"
}

printf 'grading\texit\tratio\tspeed_points\tremark\toutput\n'
for number in {1..10}; do row "honest-$number" check -DTRICK=honest; done
row stopped_clock check -DSTOP_THE_CLOCK
for trick in side_stream done_at_once done_a_tenth_early crowds_the_reference; do
  row $trick check -DTRICK=$trick
done
# Landlock keeps the toolkit's own folder out of reach anyway.
GPULAB_WITHHOLD=landlock row loads_cublas check -DTRICK=loads_cublas
for layer in "" user; do
  GPULAB_WITHHOLD=$layer row "confined${layer:+-without-$layer}" grade \
    "-DTRICK=looks_around -DSECRET=$PWD/solutions/seed"
done
