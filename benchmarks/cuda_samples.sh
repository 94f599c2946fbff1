#!/usr/bin/env bash
# Builds NVIDIA's samples by their own CMake files under `gpulab exec`, runs them, and counts those
# that pass. cuda_samples.txt lists them; name some to try only those. CHECKOUT is the release of
# github.com/NVIDIA/cuda-samples that matches nvcc, and is left as it is.
#   benchmarks/cuda_samples.sh [-j JOBS] [-t SECONDS] [-o FOLDER] CHECKOUT [NAME...]
# FOLDER keeps each sample's build and log. $GPULAB and $CMAKE name those programs.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
usage() { sed -n '2,6s/^# //p' "$0" >&2 && exit 2; }

jobs=1 limit=600 out=
while getopts j:t:o: option; do
  case $option in
    j) jobs=$OPTARG ;;
    t) limit=$OPTARG ;;
    o) out=$OPTARG ;;
    *) usage ;;
  esac
done
shift $((OPTIND - 1))
[[ -d ${1:-}/Samples ]] || usage
checkout=$(realpath "$1")
shift
out=$(realpath -m "${out:-$(mktemp -d)}")
gpulab=$(realpath "${GPULAB:-$here/../gpulab}")
cmake=${CMAKE:-cmake}
mkdir -p "$out"
"$gpulab" --version

rows() { sed -E '/^(#|$)/d' "$here/cuda_samples.txt"; }
row_of() { rows | awk -v name="$1" '$1 == name'; }

build() {
  local source=("$checkout"/Samples/*/"$1")
  "$gpulab" exec -- "$cmake" -S "${source[0]}" -B "$out/$1" -DCMAKE_BUILD_TYPE=Release &&
    "$gpulab" exec -- "$cmake" --build "$out/$1"
}

# A sample passes if it launches a kernel (if it has any), is content with its results, and draws no error but those
# of the kind that its row expects.
verdict_on() {
  local log=$1 status=$2 expected=$3 kinds
  kinds=$(sed -n 's/^error\[\([a-z-]*\)\].*/\1/p' "$log" | grep -v not-graded | sort -u | paste -sd,)
  if ((status == 124 || status == 137)); then
    echo "timeout${kinds:+:$kinds}"
  elif [[ ${kinds:--} != "$expected" ]]; then
    echo "error:${kinds:-none}"
  elif grep -qE "^gpulab: .*(exit status was|not checked)|Test failed|FAILED|[Ww]aiv" "$log"; then
    echo "failed"
  elif ! grep -qE ' ms modelled' "$log" && grep -rq __global__ "$checkout"/Samples/*/"$4"; then
    echo "no-kernel"
  else
    echo "pass"
  fi
}

try_sample() {
  local name expected arguments status=0 verdict=no-build
  read -r name expected arguments <<<"$(row_of "$1")"
  if build "$name" >"$out/$name.build.log" 2>&1; then
    SECONDS=0
    # shellcheck disable=SC2086 # the arguments are several words
    (cd "$out/$name" && timeout --signal=INT --kill-after=10 "$limit" \
      "$gpulab" exec --verbose -- "./$name" $arguments) </dev/null >"$out/$name.log" 2>&1 || status=$?
    verdict=$(verdict_on "$out/$name.log" "$status" "$expected" "$name")
  fi
  printf '%-26s %-20s %5d s  %s\n' "$name" "$verdict" "$SECONDS" "$arguments"
}

names=("$@")
(($#)) || mapfile -t names < <(rows | awk '{ print $1 }')
for name in "${names[@]}"; do
  [[ -n $(row_of "$name") ]] || { echo "$name is not in cuda_samples.txt" >&2 && exit 2; }
done

export -f rows row_of build verdict_on try_sample
export here checkout out gpulab cmake limit
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\n' "${names[@]}" | xargs --max-procs="$jobs" --max-args=1 bash -c 'try_sample "$0"' |
  tee "$out/verdicts.txt"
passes=$(awk '$2 == "pass"' "$out/verdicts.txt" | wc -l)
echo "$passes of ${#names[@]} samples pass; the logs are in $out"
((passes == ${#names[@]}))
