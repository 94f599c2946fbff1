#!/bin/sh
# Links the shared stand-in runtime: link_shared.sh COMPILER CUDA_INCLUDE OUTPUT INPUT...
#
# It also defines every other function of the toolkit's libraries, as one that the simulator lacks.
# A program that was linked with the real ones then reaches none of them.
set -eu
compiler=$1 include=$2 output=$3
shift 3

defined() { nm --defined-only "$@" | sed -nE 's/.* [TW] ((__cuda|cu|nv|nccl)[A-Za-z0-9_]*)(@.*)?$/\1/p'; }

defined "$@" >"$output.ours"
for library in cuda cudart cublas cublasLt cudnn cufft curand cusolver cusparse nccl nvrtc; do
  for folder in lib lib64 lib/stubs lib64/stubs "lib/$(uname -m)-linux-gnu"; do
    file=$include/../$folder/lib$library.so
    if [ -f "$file" ]; then defined --dynamic "$file" && break; fi
  done
done | sort -u | grep -vxFf "$output.ours" |
  sed 's/.*/int &(void) { return gpulab_lack("&"); }/; 1i int gpulab_lack(const char*);' >"$output.c"

# With no soname, what links it names it by its whole path. It brings its own C++ library, since it
# is loaded into programs of every age.
"$compiler" -shared -fPIC -o "$output" -x c "$output.c" -x none \
  -Wl,--whole-archive "$@" -Wl,--no-whole-archive -static-libstdc++ -static-libgcc \
  -Wl,--exclude-libs,libstdc++.a:libgcc_eh.a,-Bsymbolic-functions,-z,now,-z,nodelete,-z,defs -ldl -lpthread
rm "$output.ours" "$output.c"
