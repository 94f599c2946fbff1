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
  - meson=1
  - ninja
  - pkg-config
  # Pinned, so that a library's next release cannot stop a class in the middle of a term.
  - cli11=2.7
  - fmt=12.2
  - gmock=1.17
  - gtest=1.17
  - libarchive=3
  - libiconv
  - libseccomp=2
  - libsodium=1.0
  - nlohmann_json=3.12
  - tomlplusplus=3.3
  - yaml-cpp=0.8
  # libdw's pkg-config file asks for the other two.
  - elfutils
  - liblzma-devel
  - zlib
