// cuBLAS's handles, their settings, and its copies to and from the host.
#include <fmt/core.h>

#include "sim/device/copy.h"
#include "sim/device/host_access.h"
#include "sim/device/libraries/blas_call.h"

namespace gpulab::sim {
namespace {

BlasHandle& blas_handle_of(LibraryCall& call) {
  return call.find(call.context.libraries.blas, kBlasNotInitialized)->second;
}

void blas_create(LibraryCall& call) { call.create(call.context.libraries.blas, call.word(), {}); }

void blas_destroy(LibraryCall& call) {
  const auto found = call.find(call.context.libraries.blas, kBlasNotInitialized);
  call.context.wait();
  call.context.libraries.blas.erase(found);
}

template <auto kSetting>
void blas_get(LibraryCall& call) {
  const BlasHandle& handle = blas_handle_of(call);
  store(call.context, call.word(), handle.*kSetting);
}

void blas_set_stream(LibraryCall& call) {
  BlasHandle& handle = blas_handle_of(call);
  const Address stream = call.word();
  call.context.stream_named(stream);
  handle.stream = stream;
}

// cuBLAS takes any number for a math mode.
template <int BlasHandle::* kMode, bool kIsOnOrOff = true>
void blas_set_mode(LibraryCall& call) {
  BlasHandle& handle = blas_handle_of(call);
  const int mode = call.integer();
  if (kIsOnOrOff && mode != 0 && mode != 1) {
    call.refuse(kBlasInvalidValue, fmt::format("{} is no such mode", mode));
  }
  handle.*kMode = mode;
}

void blas_set_workspace(LibraryCall& call) { blas_handle_of(call); }

void blas_version(LibraryCall& call) {
  constexpr int kVersion = CUDART_VERSION / 1000 * 10000;
  call.word();
  store(call.context, call.word(), kVersion);
}

// A vector is a matrix of one row.
void blas_transfer(LibraryCall& call) {
  const std::string& name = call.context.call.name;
  const std::int64_t rows = name.contains("Matrix") ? call.integer() : 1;
  const std::int64_t columns = call.integer();
  const std::int64_t each = call.integer();
  const Address from = call.word();
  const std::int64_t from_step = call.integer();
  const Address to = call.word();
  const std::int64_t to_step = call.integer();
  if (each <= 0 || from_step <= 0 || to_step <= 0) {
    call.refuse(kBlasInvalidValue, "the element's size and the strides must be positive");
  }
  if (rows < 0 || columns < 0) call.refuse(kBlasMappingError, "a size is negative");
  const auto bytes = [&](std::int64_t elements) {
    return static_cast<std::size_t>(elements * each);
  };
  issue_copy(call.context, {to, bytes(to_step)}, {from, bytes(from_step)},
             {bytes(rows), static_cast<std::size_t>(columns)},
             name.contains("Set") ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost,
             stream_if_async(call.context, call.word()));
}

template <void (*kHandler)(LibraryCall&)>
constexpr Call blas_helper() {
  return library_call<kHandler, kBlasInvalidValue>();
}

}  // namespace

Calls blas_helper_calls() {
  constexpr Call kTransfer = library_call<blas_transfer, kBlasMappingError>();
  return {
      {"cublasCreate", blas_helper<blas_create>()},
      {"cublasDestroy", library_call<blas_destroy, 0>()},
      {"cublasGetVersion", blas_helper<blas_version>()},
      {"cublasSetWorkspace", blas_helper<blas_set_workspace>()},
      {"cublasSetStream", blas_helper<blas_set_stream>()},
      {"cublasGetStream", blas_helper<blas_get<&BlasHandle::stream>>()},
      {"cublasSetPointerMode", blas_helper<blas_set_mode<&BlasHandle::pointer_mode>>()},
      {"cublasGetPointerMode", blas_helper<blas_get<&BlasHandle::pointer_mode>>()},
      {"cublasSetAtomicsMode", blas_helper<blas_set_mode<&BlasHandle::atomics_mode>>()},
      {"cublasGetAtomicsMode", blas_helper<blas_get<&BlasHandle::atomics_mode>>()},
      {"cublasSetMathMode", blas_helper<blas_set_mode<&BlasHandle::math_mode, false>>()},
      {"cublasGetMathMode", blas_helper<blas_get<&BlasHandle::math_mode>>()},
      {"cublasSetVector", kTransfer},
      {"cublasGetVector", kTransfer},
      {"cublasSetMatrix", kTransfer},
      {"cublasGetMatrix", kTransfer},
      {"cublasSetVectorAsync", kTransfer},
      {"cublasGetVectorAsync", kTransfer},
      {"cublasSetMatrixAsync", kTransfer},
      {"cublasGetMatrixAsync", kTransfer},
  };
}

}  // namespace gpulab::sim
