# The private toolchain that ./gpulab fetches when the machine lacks one.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-profiler-api
  - gxx>=12
  - meson>=1.0
  - ninja
  - pkg-config
  - cli11
  - elfutils
  - fmt
  - gmock
  - gtest
  - libarchive
  - libseccomp
  - libsodium
  - nlohmann_json
  - tomlplusplus
  - yaml-cpp
