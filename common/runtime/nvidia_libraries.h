// NVIDIA's libraries, for which the stand-in runtime stands in or which it lacks.
#pragma once

#include <string_view>

namespace gpulab::wire {

struct Library {
  std::string_view title;    // as its users call it
  std::string_view files;    // what follows "lib" in their names, with spaces between
  std::string_view prefix;   // of its functions and headers, in any case; empty for CUDA itself
  std::string_view package;  // conda-forge's, with its headers
};

inline constexpr Library kLibraries[] = {
    {"CUDA", "cuda cudart", "", ""},
    {"cuBLAS", "cublas cublasLt nvblas", "cublas", "libcublas-dev"},
    {"cuDNN", "cudnn", "cudnn", "libcudnn-dev"},
    {"cuFFT", "cufft cufftw", "cufft", "libcufft-dev"},
    {"cuRAND", "curand", "curand", "libcurand-dev"},
    {"cuSOLVER", "cusolver cusolverMg", "cusolver", "libcusolver-dev"},
    {"cuSPARSE", "cusparse", "cusparse", "libcusparse-dev"},
    {"NCCL", "nccl", "nccl", "nccl"},
    {"NPP", "nppc nppial nppicc nppidei nppif nppig nppim nppist nppisu nppitc npps", "npp",
     "libnpp-dev"},
    {"nvJitLink", "nvJitLink", "nvjitlink", "libnvjitlink-dev"},
    {"nvJPEG", "nvjpeg", "nvjpeg", "libnvjpeg-dev"},
    {"NVML", "nvidia-ml", "nvml", "cuda-nvml-dev"},
    {"NVRTC", "nvrtc nvrtc-builtins", "nvrtc", "cuda-nvrtc-dev"},
    {"NVTX", "nvtx3interop", "nvtx", "cuda-nvtx-dev"},
    {"NVTX", "nvToolsExt", "nvtoolsext", "cuda-nvtx-dev"},
};

// By what follows `-l`: "cudart_static". Null if it is none of NVIDIA's.
constexpr const Library* library_linked_as(std::string_view name) {
  name = name.substr(0, name.find("_static"));
  for (const Library& library : kLibraries) {
    for (std::string_view rest = library.files; !rest.empty();) {
      const std::string_view file = rest.substr(0, rest.find(' '));
      if (file == name) return &library;
      rest.remove_prefix(file.size() + (file.size() < rest.size() ? 1 : 0));
    }
  }
  return nullptr;
}

// "/usr/local/cuda/lib64/libcublas.so.13"
constexpr const Library* library_in_file(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::size_t dot = name.find('.');
  if (!name.starts_with("lib") || dot == std::string_view::npos) return nullptr;
  const bool is_library = name.substr(dot) == ".a" || name.substr(dot).starts_with(".so");
  return is_library ? library_linked_as(name.substr(3, dot - 3)) : nullptr;
}

// The library beyond the runtime and the driver that a function or a header belongs to.
constexpr const Library* library_of(std::string_view name) {
  constexpr char kLowerCaseBit = 0x20;
  for (const Library& library : kLibraries) {
    std::size_t same = 0;
    while (same < library.prefix.size() && same < name.size() &&
           (name[same] | kLowerCaseBit) == library.prefix[same]) {
      ++same;
    }
    if (same > 0 && same == library.prefix.size()) return &library;
  }
  return nullptr;
}

}  // namespace gpulab::wire
