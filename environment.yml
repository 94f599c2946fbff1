# What builds gpulab itself. ./gpulab fetches it, with environment-nvcc.yml, if the machine lacks it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=16
  - meson=1
  - ninja
  - pkg-config
  # Pinned, so that a library's next release cannot stop a class in the middle of a term.
  - cli11=2.7
  - fmt=12.2
  - gtest=1.18
  - libarchive=3
  - libiconv
  - libseccomp=2
  - libsodium=1.0
  - libxml2-devel=2
  - lz4-c=1
  - nlohmann_json=3.12
  - tomlplusplus=3.3
  - yaml-cpp=0.8
  - zstd=1
  # libdw's pkg-config file asks for the other two.
  - elfutils
  - liblzma-devel
  - zlib
