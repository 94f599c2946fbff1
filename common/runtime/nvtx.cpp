// The old NVTX library, -lnvToolsExt. With no profiler attached, its calls do nothing. NVTX 3 is
// all in its headers, and needs nothing from here.

// NOLINTBEGIN(readability-identifier-naming)
#define RETURN(value, name) \
  long name() { return value; }
#define FOR_BOTH_TEXTS(value, name) RETURN(value, name##A) RETURN(value, name##W)

namespace {

constexpr int kNoPushPopTracking = -2;

}  // namespace

extern "C" {

RETURN(0, nvtxInitialize)
FOR_BOTH_TEXTS(0, nvtxMark)
RETURN(0, nvtxMarkEx)
FOR_BOTH_TEXTS(0, nvtxRangeStart)
RETURN(0, nvtxRangeStartEx)
RETURN(0, nvtxRangeEnd)
FOR_BOTH_TEXTS(kNoPushPopTracking, nvtxRangePush)
RETURN(kNoPushPopTracking, nvtxRangePushEx)
RETURN(kNoPushPopTracking, nvtxRangePop)

FOR_BOTH_TEXTS(0, nvtxDomainCreate)
FOR_BOTH_TEXTS(0, nvtxDomainRegisterString)
FOR_BOTH_TEXTS(0, nvtxDomainNameCategory)
RETURN(0, nvtxDomainDestroy)
RETURN(0, nvtxDomainMarkEx)
RETURN(0, nvtxDomainRangeStartEx)
RETURN(0, nvtxDomainRangeEnd)
RETURN(kNoPushPopTracking, nvtxDomainRangePushEx)
RETURN(kNoPushPopTracking, nvtxDomainRangePop)
RETURN(0, nvtxDomainResourceCreate)
RETURN(0, nvtxDomainResourceDestroy)

FOR_BOTH_TEXTS(0, nvtxNameCategory)
FOR_BOTH_TEXTS(0, nvtxNameOsThread)
FOR_BOTH_TEXTS(0, nvtxNameCudaDevice)
FOR_BOTH_TEXTS(0, nvtxNameCudaStream)
FOR_BOTH_TEXTS(0, nvtxNameCudaEvent)

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
