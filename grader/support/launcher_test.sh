#!/usr/bin/env bash
# Tests the launcher on a tiny checkout, with stand-ins for the tools that it drives.
# Argument: the launcher.
set -euo pipefail
launcher=$(readlink -f "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset CXX CONDA_EXE MAMBA_EXE "${!GPULAB_@}"

tool() { printf '#!%s\n%s\n' "$BASH" "$2" >"$1" && chmod +x "$1"; }

# `meson setup BUILD ROOT` fails while the file `no-libraries` exists, unless the toolchain is private.
# shellcheck disable=SC2016 # the stand-ins expand these themselves
make_toolchain() {
  mkdir -p "$1"
  tool "$1/meson" 'echo setup >>"$HOME/calls"
    mkdir -p "$2/meson-private" "$2/grader/"{cli,support}
    [[ ! -e $HOME/no-libraries || $0 == */environment-* ]] || { echo "ERROR: no fmt"; exit 1; }
    printf %s "$3" >"$2/gpulab-source-tree"
    echo "#define GPULAB_NVCC \"${0%/*}/nvcc\"" >"$2/grader/support/config.h"
    touch "$2/build.ninja"'
  tool "$1/ninja" 'program=$2/grader/cli/gpulab
    if [[ -e $program ]]; then echo "ninja: no work to do."; exit; fi
    [[ $3 != -n ]] || exit 0
    sleep 0.1; echo build >>"$HOME/calls"
    printf "#!/bin/sh\necho built \"\$@\"; exit 7\n" >"$program.new"
    chmod +x "$program.new" && mv "$program.new" "$program"'
  for name in nvcc g++ pkg-config; do tool "$1/$name" ''; done
}

fresh_machine() {
  export HOME=$scratch/$1 GPULAB_HOME=$scratch/$1/toolchains
  checkout="$HOME/my course"
  mkdir -p "$checkout"
  cp "$launcher" "$checkout"
  echo "  version: '0.0.0-test'," >"$checkout/meson.build"
  echo "  - cuda-version=13.0" >"$checkout/environment.yml"
  make_toolchain "$HOME/bin"
  for name in bash cat chmod cksum cp dirname flock grep ls mkdir mv nproc readlink rm sed sleep \
    tail touch tr; do
    ln -s "$(command -v $name)" "$HOME/bin"
  done
}

# shellcheck disable=SC2016
add_micromamba() {
  make_toolchain "$HOME/packages"
  tool "$HOME/bin/micromamba" 'echo fetch >>"$HOME/calls"
    mkdir -p "$4" && cp "$6" "$4/recipe" && [[ ! -e $HOME/offline ]] && cp -r "$HOME/packages" "$4/bin"'
}

launch() { PATH=$HOME/bin "$checkout/gpulab" "$@" 2>>"$HOME/messages" || echo "status $?"; }
calls() { xargs <"$HOME/calls"; }
expect() { [[ $1 == *"$2"* ]] || { echo "expected '$2' in '$1'" && cat "$HOME/messages" && false; }; }

test_sets_up_once_and_passes_on_arguments_and_status() {
  expect "$(launch check 'a b')" $'built check a b\nstatus 7'
  launch list >/dev/null
  [[ $(calls) == "setup build" ]]
}

test_launchers_that_start_together_build_once() {
  for i in 1 2 3; do launch list >"$HOME/out$i" & done
  wait
  [[ $(calls) == "setup build" && $(cat "$HOME"/out* | grep -c built) == 3 ]]
}

test_falls_back_on_a_private_toolchain_of_the_chosen_cuda() {
  touch "$HOME/no-libraries"
  add_micromamba
  expect "$(GPULAB_CUDA=12.9 launch list)" "built list"
  expect "$(cat "$GPULAB_HOME"/*/recipe)" "cuda-version=12.9"
}

test_fetches_the_cuda_that_the_course_marks_with() {
  touch "$HOME/no-libraries"
  add_micromamba
  printf '[marks]\r\ncuda = "12"\r\n' >"$checkout/course.toml"
  expect "$(launch list)" "built list"
  expect "$(cat "$GPULAB_HOME"/*/recipe)" "cuda-version=12"
}

test_recovers_from_a_fetch_that_was_cut_short() {
  touch "$HOME/no-libraries" "$HOME/offline"
  add_micromamba
  expect "$(launch list)" "status 2"
  rm "$HOME/offline"
  expect "$(launch list)" "built list"
}

test_says_what_to_install_when_no_route_works() {
  rm "$HOME/bin/meson"
  expect "$(launch list)" "status 2"
  expect "$(cat "$HOME/messages")" "not on the PATH: meson"
  expect "$(cat "$HOME/messages")" "apt-get install g++"
}

test_sets_up_again_after_the_checkout_moves() {
  launch list >/dev/null
  mv "$checkout" "$HOME/moved"
  checkout=$HOME/moved
  launch list >/dev/null
  [[ $(calls) == "setup build setup build" ]]
}

test_leaves_someone_elses_build_folder_alone() {
  mkdir "$checkout/build"
  touch "$checkout/build/mine"
  expect "$(launch list)" "status 2"
  [[ -e $checkout/build/mine ]]
}

test_uses_a_shared_install_of_its_version_and_writes_nothing() {
  tool "$HOME/bin/gpulab" 'echo gpulab 0.0.0-test'
  expect "$(launch list)" "gpulab 0.0.0-test"
  [[ ! -e $checkout/build && ! -e $checkout/.gpulab ]]
}

test_passes_over_another_version_and_itself() {
  tool "$HOME/other" 'echo gpulab 9'
  ln -s "$checkout/gpulab" "$HOME/bin/gpulab"
  expect "$(GPULAB_SHARED=$HOME/other launch list)" "built list"
}

for test in $(compgen -A function test_); do
  echo "$test"
  fresh_machine "$test"
  "$test"
done
