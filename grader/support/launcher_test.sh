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
    [[ ! -e $HOME/unfit-nvcc || $* == *nvcc_host* ]] || exit 1
    [[ ! -e $HOME/no-libraries || $0 == */environment-* ]] || { echo "ERROR: no fmt"; exit 1; }
    printf %s "$3" >"$2/gpulab-source-tree"
    for name in NVCC HOST_COMPILER SUITE_COMPILER; do
      echo "#define GPULAB_$name \"${0%/*}/nvcc\""
    done >"$2/grader/support/config.h"
    echo "$CXX ${*:4}" >"$HOME/configured"
    touch "$2/build.ninja"'
  tool "$1/ninja" 'program=$2/grader/cli/gpulab
    if [[ -e $program ]]; then echo "ninja: no work to do."; exit; fi
    [[ $3 != -n ]] || exit 0
    sleep 0.1; echo build >>"$HOME/calls"
    printf "#!/bin/sh\necho built \"\$@\"; exit 7\n" >"$program.new"
    chmod +x "$program.new" && mv "$program.new" "$program"'
  for name in nvcc pkg-config; do tool "$1/$name" ''; done
  tool "$1/g++" 'echo 16.2.0'
}

fresh_machine() {
  export HOME=$scratch/$1 GPULAB_HOME=$scratch/$1/toolchains
  checkout="$HOME/my course"
  mkdir -p "$checkout"
  cp "$launcher" "$checkout"
  echo "  version: '0.0.0-test'," >"$checkout/meson.build"
  echo "  - gxx=16" >"$checkout/environment.yml"
  echo "  - cuda-version=13.0" >"$checkout/environment-nvcc.yml"
  make_toolchain "$HOME/bin"
  for name in bash cat chmod cksum cp dirname flock grep ls mkdir mv nproc readlink rm sed sleep \
    tail touch tr; do
    ln -s "$(command -v $name)" "$HOME/bin"
  done
}

# shellcheck disable=SC2016
add_micromamba() {
  make_toolchain "$HOME/packages"
  tool "$HOME/packages/gpulab" '[[ $1 == --version ]] && echo gpulab 0.0.0-test || echo "packaged $*"'
  tool "$HOME/bin/micromamba" 'echo fetch >>"$HOME/calls"; prefix=${*: -1}
    mkdir -p "$prefix" && echo "$*" >"$prefix/recipe"
    [[ $1 != env ]] || cp "$4" "$prefix/recipe"
    [[ ! -e $HOME/offline ]] && cp -r "$HOME/packages" "$prefix/bin"'
}

# apt offers the packages that are named. The stand-in for sudo runs its command as it is.
# shellcheck disable=SC2016
add_apt() {
  printf '?exact-name(%s)\n' "$@" >"$HOME/offered"
  tool "$HOME/bin/apt-cache" 'grep -qxF "$2" "$HOME/offered" && echo "  Candidate: 14.1-2"'
  tool "$HOME/bin/apt-get" '[[ $1 == update ]] || echo "$*" >"$HOME/installed"
    [[ $* != *g++-16* ]] || cp "$HOME/packages/g++" "$HOME/bin/g++-16"'
  tool "$HOME/bin/sudo" '[[ $1 == -* ]] || "$@"'
  tool "$HOME/bin/dpkg" ''
  ln -s "$(command -v env)" "$HOME/bin"
  make_toolchain "$HOME/packages"
}

name_the_nvcc() { tool "$HOME/bin/nvcc" "echo 'Cuda compilation tools, release $1, V$1.1'"; }
age_the_compiler() { tool "$HOME/bin/g++" 'echo 12.2.0'; }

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
  expect "$(cat "$GPULAB_HOME"/*/nvcc/recipe)" "cuda-version=12.9"
}

test_fetches_the_cuda_that_the_course_marks_with() {
  touch "$HOME/no-libraries"
  add_micromamba
  printf '[marks]\r\ncuda = "12"\r\n' >"$checkout/course.toml"
  expect "$(launch list)" "built list"
  expect "$(cat "$GPULAB_HOME"/*/nvcc/recipe)" "cuda-version=12"
}

test_fetches_both_compilers_where_gcc_is_too_old() {
  age_the_compiler
  add_micromamba
  expect "$(launch list)" "built list"
  expect "$(calls)" "fetch fetch setup build"
  local folder=("$GPULAB_HOME"/environment-*/)
  expect "$(cat "$HOME/configured")" "${folder[0]}gpulab/bin/g++ -Dnvcc_host=${folder[0]}nvcc/bin/g++"
}

test_fetches_no_nvcc_where_the_machine_has_a_fit_one() {
  age_the_compiler
  name_the_nvcc 13.0
  add_micromamba
  expect "$(GPULAB_CUDA=13 launch list)" "built list"
  [[ $(calls) == "fetch setup build" && $(cat "$HOME/configured") != *nvcc_host* ]]
}

test_fetches_nvcc_where_the_machines_is_of_another_version() {
  age_the_compiler
  name_the_nvcc 13.10
  add_micromamba
  expect "$(GPULAB_CUDA=13.1 launch list)" "built list"
  [[ $(calls) == "fetch fetch setup build" ]]
}

test_fetches_nvcc_where_the_machines_does_not_work() {
  age_the_compiler
  name_the_nvcc 11.8
  touch "$HOME/unfit-nvcc"
  add_micromamba
  expect "$(launch list)" "built list"
  [[ $(calls) == "fetch setup fetch setup build" ]]
}

test_fetches_the_courses_package_once_and_builds_nothing() {
  add_micromamba
  printf 'package = "/srv/conda"\r\n[marks]\r\ncuda = "13.2"\r\n' >"$checkout/course.toml"
  expect "$(launch check 'a b')" "packaged check a b"
  expect "$(launch list)" "packaged list"
  [[ $(calls) == fetch && ! -e $checkout/build ]]
  expect "$(cat "$GPULAB_HOME"/*/recipe)" \
    "--channel /srv/conda --channel conda-forge gpulab==0.0.0-test cuda-version=13.2"
}

test_builds_where_the_package_cannot_be_had() {
  add_micromamba
  touch "$HOME/offline"
  echo 'package = "/srv/conda"' >"$checkout/course.toml"
  expect "$(launch list)" "built list"
  expect "$(cat "$HOME/messages")" "cannot use the package"
}

test_installs_a_newer_gcc_and_one_for_nvcc_with_apt() {
  age_the_compiler
  add_apt g++-14 g++-15 g++-16
  expect "$(launch list)" "built list"
  expect "$(cat "$HOME/installed")" "g++-16 g++-14"
  expect "$(cat "$HOME/configured")" "g++-16"
}

test_installs_nothing_where_apt_has_no_newer_gcc() {
  age_the_compiler
  add_apt g++-12
  expect "$(launch list)" "status 2"
  expect "$(cat "$HOME/messages")" "not on the PATH: g++ 16 or later"
  [[ ! -e $HOME/installed ]]
}

test_sets_up_again_over_a_build_of_the_first_release() {
  launch list >/dev/null
  sed -i /SUITE_COMPILER/d "$checkout/build/grader/support/config.h"
  launch list >/dev/null
  [[ $(calls) == "setup build setup build" ]]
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
  expect "$(cat "$HOME/messages")" "apt-get install meson"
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
