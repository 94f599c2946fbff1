#include "sim/device/error_codes.h"

#include <array>

namespace gpulab::sim {
namespace {

struct ErrorCode {
  int code;
  std::string_view name;
  std::string_view text;
};

constexpr std::array kErrorCodes = {
    ErrorCode{0, "cudaSuccess", "no error"},
    ErrorCode{1, "cudaErrorInvalidValue", "invalid argument"},
    ErrorCode{2, "cudaErrorMemoryAllocation", "out of memory"},
    ErrorCode{3, "cudaErrorInitializationError", "initialization error"},
    ErrorCode{9, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
    ErrorCode{12, "cudaErrorInvalidPitchValue", "invalid pitch argument"},
    ErrorCode{13, "cudaErrorInvalidSymbol", "invalid device symbol"},
    ErrorCode{17, "cudaErrorInvalidDevicePointer", "invalid device pointer"},
    ErrorCode{21, "cudaErrorInvalidMemcpyDirection", "invalid copy direction for memcpy"},
    ErrorCode{35, "cudaErrorInsufficientDriver",
              "CUDA driver version is insufficient for CUDA runtime version"},
    ErrorCode{98, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    ErrorCode{100, "cudaErrorNoDevice", "no CUDA-capable device is detected"},
    ErrorCode{101, "cudaErrorInvalidDevice", "invalid device ordinal"},
    ErrorCode{215, "cudaErrorUnsupportedLimit", "limit is not supported on this architecture"},
    ErrorCode{400, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
    ErrorCode{600, "cudaErrorNotReady", "device not ready"},
    ErrorCode{700, "cudaErrorIllegalAddress", "an illegal memory access was encountered"},
    ErrorCode{701, "cudaErrorLaunchOutOfResources", "too many resources requested for launch"},
    ErrorCode{702, "cudaErrorLaunchTimeout", "the launch timed out and was terminated"},
    ErrorCode{710, "cudaErrorAssert", "device-side assert triggered"},
    ErrorCode{712, "cudaErrorHostMemoryAlreadyRegistered",
              "part or all of the requested memory range is already mapped"},
    ErrorCode{713, "cudaErrorHostMemoryNotRegistered",
              "pointer does not correspond to a registered memory region"},
    ErrorCode{715, "cudaErrorIllegalInstruction", "an illegal instruction was encountered"},
    ErrorCode{716, "cudaErrorMisalignedAddress", "misaligned address"},
    ErrorCode{719, "cudaErrorLaunchFailure", "unspecified launch failure"},
    ErrorCode{800, "cudaErrorNotPermitted", "operation not permitted"},
    ErrorCode{801, "cudaErrorNotSupported", "operation not supported"},
    ErrorCode{999, "cudaErrorUnknown", "unknown error"},
};

ErrorCode error_code(int code) {
  for (const ErrorCode& known : kErrorCodes) {
    if (known.code == code) return known;
  }
  return {code, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

std::string_view error_name(int code) { return error_code(code).name; }
std::string_view error_text(int code) { return error_code(code).text; }

}  // namespace gpulab::sim
