// Most of nvcc's time goes on headers, so these files are compiled as one. Each still compiles
// alone. Their headers must all come first, outside the namespaces.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>
#include <array>
#include <atomic>
#include <cassert>
#include <chrono>
#include <climits>
#include <cmath>
#include <csignal>
#include <cstring>
#include <ctime>
#include <fstream>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>
#include <vector>

#include "scenario.h"

namespace host_faults {
#include "host_faults.cu"
}
namespace kernel_faults {
#include "kernel_faults.cu"
}
namespace kernel_causes {
#include "kernel_causes.cu"
}
namespace order_faults {
#include "order_faults.cu"
}
namespace timers {
#include "timers.cu"
}
namespace odd_but_right {
#include "odd_but_right.cu"
}
namespace kernel_odd_but_right {
#include "kernel_odd_but_right.cu"
}
namespace textures {
#include "textures.cu"
}
namespace graphs {
#include "graphs.cu"
}
namespace repeats {
#include "repeats.cu"
}

#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#include <curand.h>
#include <nvtx3/nvToolsExt.h>
namespace libraries {
#include "libraries.cu"
}
#endif
