// Lab 14's fastest solution against cuSPARSE, with the faster of its two algorithms for CSR.
//
// Neither side may study the matrix beforehand, and cuSPARSE's workspace is allocated outside the
// clock. A second row for each matrix lets cuSPARSE alone preprocess it, also outside the clock.
// flags: -lcusparse
#include <cusparse.h>

#include <cmath>
#include <functional>
#include <random>

#include "fastest.cu"
#include "timing.cuh"

constexpr int kSize = 1 << 22;

void check(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  std::fprintf(stderr, "cuSPARSE error: %s\n", cusparseGetErrorString(status));
  std::exit(1);
}

enum class Rows { even, power_law };

// Even rows have 16 entries. The others follow Pareto's law with exponent 1.5, and average 15.5.
std::vector<int> make_row_starts(Rows rows) {
  std::mt19937 generator;
  std::vector<int> starts = {0};
  for (int row = 0; row < kSize; ++row) {
    const double uniform = (generator() + 1.0) * 0x1p-32;
    const double length = rows == Rows::even ? 16 : 5.35 * std::pow(uniform, -1 / 1.5);
    starts.push_back(starts.back() + static_cast<int>(std::min<double>(length, kSize / 4.0)));
  }
  return starts;
}

// A whole number from -3 to 3 other than 0, so that every sum is exact and a lost term shows.
__device__ float small_number(unsigned seed) {
  const int number = static_cast<int>(random_bits(seed) % 6) - 3;
  return number < 0 ? number : number + 1;
}

// A row's columns are random within `band` columns around the diagonal, or more if it is long.
__global__ void fill(const int* row_starts, int* columns, float* values, float* x, int band) {
  const int row = blockIdx.x;
  const int first = row_starts[row];
  const int length = row_starts[row + 1] - first;
  const int gap = max(band / length, 1);
  const int left = min(max(row - gap * length / 2, 0), kSize - gap * length);
  for (int i = threadIdx.x; i < length; i += blockDim.x) {
    columns[first + i] = left + i * gap + random_bits(first + i) % gap;
    values[first + i] = small_number(~(first + i));
  }
  if (threadIdx.x == 0) x[row] = small_number(row + (1U << 30));
}

struct Problem {
  Problem(const std::vector<int>& starts, int band) : entries(starts.back()), row_starts(starts) {
    fill<<<kSize, 32>>>(row_starts, columns, values, x, band);
  }

  int entries;
  Buffer<int> row_starts;
  Buffer<int> columns = Buffer<int>(entries);
  Buffer<float> values = Buffer<float>(entries);
  Buffer<float> x{kSize}, y{kSize}, peer_y{kSize};
};

class Cusparse {
 public:
  Cusparse(const Problem& problem, cusparseSpMVAlg_t algorithm, bool preprocess)
      : algorithm_(algorithm) {
    check(cusparseCreate(&handle_));
    check(cusparseCreateCsr(&a_, kSize, kSize, problem.entries, problem.row_starts, problem.columns,
                            problem.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    check(cusparseCreateDnVec(&x_, kSize, problem.x, CUDA_R_32F));
    check(cusparseCreateDnVec(&y_, kSize, problem.peer_y, CUDA_R_32F));
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    check(cudaMalloc(&workspace_, bytes));
    if (preprocess) call(cusparseSpMV_preprocess, workspace_);
  }
  Cusparse(const Cusparse&) = delete;
  ~Cusparse() {
    cudaFree(workspace_);
    cusparseDestroyDnVec(y_);
    cusparseDestroyDnVec(x_);
    cusparseDestroySpMat(a_);
    cusparseDestroy(handle_);
  }

  void operator()() const { call(cusparseSpMV, workspace_); }

 private:
  template <class Function, class Last>
  void call(Function function, Last last) const {
    const float one = 1, zero = 0;
    check(function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a_, x_, &zero, y_, CUDA_R_32F,
                   algorithm_, last));
  }

  cusparseSpMVAlg_t algorithm_;
  cusparseHandle_t handle_;
  cusparseSpMatDescr_t a_;
  cusparseDnVecDescr_t x_, y_;
  void* workspace_ = nullptr;
};

bool results_agree(const Problem& problem) {
  std::vector<float> ours(kSize), theirs(kSize);
  check(cudaMemcpy(ours.data(), problem.y, kSize * sizeof(float), cudaMemcpyDeviceToHost));
  check(cudaMemcpy(theirs.data(), problem.peer_y, kSize * sizeof(float), cudaMemcpyDeviceToHost));
  return ours == theirs;
}

void race_on(const std::string& name, const Problem& p, bool preprocess) {
  const Cusparse first(p, CUSPARSE_SPMV_CSR_ALG1, preprocess);
  const Cusparse second(p, CUSPARSE_SPMV_CSR_ALG2, preprocess);
  const bool is_first = device_ms(std::cref(first)) <= device_ms(std::cref(second));
  check(cudaMemset(p.y, 0xff, kSize * sizeof(float)));
  race(
      name, [&] { spmv(p.row_starts, p.columns, p.values, p.x, p.y, kSize, kSize, p.entries); },
      std::string("cuSPARSE, algorithm ") + (is_first ? "1" : "2") +
          (preprocess ? ", preprocessed" : ""),
      std::cref(is_first ? first : second), [&] { return results_agree(p) ? "equal" : "WRONG"; });
}

int main() {
  for (const Rows rows : {Rows::even, Rows::power_law}) {
    const std::vector<int> starts = make_row_starts(rows);
    for (const int band : {256, 4096, kSize}) {
      const Problem problem(starts, band);
      const std::string name = std::string(rows == Rows::even ? "even" : "power-law") + " rows, " +
                               std::to_string(problem.entries) + " entries, band of " +
                               std::to_string(band);
      for (const bool preprocess : {false, true}) race_on(name, problem, preprocess);
    }
  }
}
