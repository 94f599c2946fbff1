#!/usr/bin/env bash
# The sandbox cannot follow a script to a compiler kept elsewhere, so set-up must see through it.
# Arguments: the source tree, nvcc, its host compiler and gpulab's own.
set -euo pipefail
sources=$1 nvcc=$2 compiler=$3 own_compiler=$4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

wrap() { printf '#!%s\nexec %q "$@"\n' "$BASH" "$2" >"$scratch/$1" && chmod +x "$scratch/$1"; }

expect_setting() {
  local found
  found=$(sed -n "s/^#define $1 \"\(.*\)\"$/\1/p" "$scratch/build/grader/support/config.h")
  [[ $found -ef $2 ]] || { echo "$1 is $found, not $2" && false; }
}

wrap nvcc "$nvcc"
wrap g++ "$compiler"
PATH=$scratch:$PATH CXX=$own_compiler meson setup -Dtests=false "$scratch/build" "$sources"
expect_setting GPULAB_NVCC "$nvcc"
expect_setting GPULAB_HOST_COMPILER "$compiler"
