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
    ErrorCode{20, "cudaErrorInvalidChannelDescriptor", "invalid channel descriptor"},
    ErrorCode{21, "cudaErrorInvalidMemcpyDirection", "invalid copy direction for memcpy"},
    ErrorCode{26, "cudaErrorInvalidFilterSetting",
              "linear filtering not supported for non-float type"},
    ErrorCode{27, "cudaErrorInvalidNormSetting",
              "read as normalized float not supported for data type"},
    ErrorCode{35, "cudaErrorInsufficientDriver",
              "CUDA driver version is insufficient for CUDA runtime version"},
    ErrorCode{52, "cudaErrorMissingConfiguration", "__global__ function call is not configured"},
    ErrorCode{98, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    ErrorCode{100, "cudaErrorNoDevice", "no CUDA-capable device is detected"},
    ErrorCode{101, "cudaErrorInvalidDevice", "invalid device ordinal"},
    ErrorCode{215, "cudaErrorUnsupportedLimit", "limit is not supported on this architecture"},
    ErrorCode{217, "cudaErrorPeerAccessUnsupported",
              "peer access is not supported between these two devices"},
    ErrorCode{304, "cudaErrorOperatingSystem",
              "OS call failed or operation not supported on this OS"},
    ErrorCode{400, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
    ErrorCode{401, "cudaErrorIllegalState",
              "the operation cannot be performed in the present state"},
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
    ErrorCode{717, "cudaErrorInvalidAddressSpace",
              "operation not supported on global/shared address space"},
    ErrorCode{719, "cudaErrorLaunchFailure", "unspecified launch failure"},
    ErrorCode{720, "cudaErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"},
    ErrorCode{800, "cudaErrorNotPermitted", "operation not permitted"},
    ErrorCode{801, "cudaErrorNotSupported", "operation not supported"},
    ErrorCode{900, "cudaErrorStreamCaptureUnsupported",
              "operation not permitted when stream is capturing"},
    ErrorCode{901, "cudaErrorStreamCaptureInvalidated",
              "operation failed due to a previous error during capture"},
    ErrorCode{902, "cudaErrorStreamCaptureMerge",
              "operation would result in a merge of separate capture sequences"},
    ErrorCode{903, "cudaErrorStreamCaptureUnmatched",
              "capture was not ended in the same stream as it began"},
    ErrorCode{904, "cudaErrorStreamCaptureUnjoined", "capturing stream has unjoined work"},
    ErrorCode{905, "cudaErrorStreamCaptureIsolation",
              "dependency created on uncaptured work in another stream"},
    ErrorCode{906, "cudaErrorStreamCaptureImplicit",
              "operation would make the legacy stream depend on a capturing blocking stream"},
    ErrorCode{907, "cudaErrorCapturedEvent",
              "operation not permitted on an event last recorded in a capturing stream"},
    ErrorCode{908, "cudaErrorStreamCaptureWrongThread",
              "attempt to terminate a thread-local capture sequence from another thread"},
    ErrorCode{910, "cudaErrorGraphExecUpdateFailure",
              "the graph update was not performed because it included changes which violated "
              "constraints specific to instantiated graph update"},
    ErrorCode{999, "cudaErrorUnknown", "unknown error"},
    ErrorCode{912, "cudaErrorInvalidClusterSize",
              "a kernel launch error has occurred due to cluster misconfiguration"},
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
