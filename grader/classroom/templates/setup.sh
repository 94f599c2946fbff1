#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail

# Ubuntu 22.04's own GCC, nvcc and Meson are too old, so the toolchain comes from conda-forge.
if ! command -v micromamba >/dev/null; then
  apt-get update
  apt-get install --yes --no-install-recommends ca-certificates curl
  curl --fail --silent --show-error --location --retry 3 --output /usr/local/bin/micromamba \
    https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-linux-64
  chmod 755 /usr/local/bin/micromamba
fi

# Students' code runs as another user, who needs gpulab but must not see /autograder.
umask 022
mkdir -p /opt/autograder
cp -r /autograder/source/gpulab/. /opt/autograder
export GPULAB_CUDA=@CUDA@ GPULAB_ROUTES=conda
bash /opt/autograder/gpulab --version
build_tools=(@BUILD_TOOLS@)  # for a lab that has a build of its own
if ((${#build_tools[@]})); then
  micromamba create --yes --prefix /opt/build-tools --override-channels --channel conda-forge \
    "${build_tools[@]}"
  for tool in "${build_tools[@]}"; do ln -sf "/opt/build-tools/bin/$tool" /usr/local/bin; done
fi
micromamba clean --all --yes

# This leaves the tests compiled, and stops the build unless the solution passes.
chmod 700 /autograder/source
export GPULAB_COURSE=/autograder/source/course GPULAB_CACHE=/var/cache/gpulab
/opt/autograder/build/grader/cli/gpulab grade @LAB@ "$GPULAB_COURSE"/solutions/@LAB@/@FILE@ \
  --device sim
