# gpulab, built, with the nvcc and g++ that students' code needs. `build`, beside this, makes it. A
# recipe cannot include a list, so that script adds each one after the comment that names it.
context:
  version: ${{ env.get("GPULAB_VERSION") }}
  cuda: ${{ env.get("GPULAB_CUDA") }}

package:
  name: gpulab
  version: ${{ version }}

source:
  path: ${{ env.get("GPULAB_SOURCE") }}

build:
  string: cuda${{ cuda | replace(".", "") }}_0
  script:
    # Students install this, so it has no course, and none of the kernels that benchmarks hold.
    - rm -rf labs solutions benchmarks course.toml
    - export CXXFLAGS= CPPFLAGS="-isystem $PREFIX/include"
    - export CXX=$BUILD_PREFIX/bin/g++ PATH=$PREFIX/bin:$PATH
    - export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig:$PREFIX/share/pkgconfig
    - export LDFLAGS="-L$PREFIX/lib -Wl,-rpath,$PREFIX/lib -Wl,--disable-new-dtags"
    - >-
      meson setup build --prefix "$PREFIX" -Dtests=false -Done_compiler=true
      -Dnvcc_host="$PREFIX/bin/g++" -Davx512=${{ "enabled" if x86_64 else "disabled" }}
    - meson install -C build

requirements:
  build:
    - gxx 16.*
    - meson
    - ninja
    - pkg-config
  # nvcc refuses GCC 16, so the older g++ that it takes is in this other environment.
  host:
    - cuda-version ${{ cuda }}.*
    # CUDA, from environment-nvcc.yml
    - gxx
    # The libraries, from environment.yml
  run:
    - ${{ pin_compatible("cuda-version", upper_bound="x.x") }}
    # CUDA, from environment-nvcc.yml
    - ${{ pin_compatible("gxx", upper_bound="x") }}
    - libgcc >=16
    - libstdcxx >=16

tests:
  - script:
      - gpulab new-lab scale --course course
      - cd course && gpulab verify

about:
  summary: Grades CUDA labs, and runs CUDA programs without a GPU
  license: MIT
  license_file: LICENSE
