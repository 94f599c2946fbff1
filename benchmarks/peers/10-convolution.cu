// Lab 10's fastest solution against cuDNN in FP32, with the fastest of cuDNN's algorithms.
// flags: -lcudnn
#include <cudnn.h>

#include <cmath>
#include <random>

#include "fastest.cu"
#include "timing.cuh"

constexpr int kSize = 8192;
constexpr std::size_t kPixels = std::size_t{kSize} * kSize;

void check(cudnnStatus_t status) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::fprintf(stderr, "cuDNN error: %s\n", cudnnGetErrorString(status));
  std::exit(1);
}

std::vector<float> random_floats(std::size_t count) {
  static std::minstd_rand generator;
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(generator);
  return values;
}

class Cudnn {
 public:
  Cudnn(const float* image, const float* filter, float* out)
      : image_(image), filter_(filter), out_(out) {
    check(cudnnCreate(&handle_));
    check(cudnnCreateTensorDescriptor(&pixels_));
    check(cudnnSetTensor4dDescriptor(pixels_, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, kSize,
                                     kSize));
    check(cudnnCreateFilterDescriptor(&weights_));
    check(cudnnSetFilter4dDescriptor(weights_, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 1, 1, kSide,
                                     kSide));
    check(cudnnCreateConvolutionDescriptor(&convolution_));
    check(cudnnSetConvolution2dDescriptor(convolution_, kRadius, kRadius, 1, 1, 1, 1,
                                          CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    // By default cuDNN may round its inputs to TF32.
    check(cudnnSetConvolutionMathType(convolution_, CUDNN_FMA_MATH));
  }

  cudnnStatus_t run(int algorithm) const {
    const float one = 1, zero = 0;
    return cudnnConvolutionForward(handle_, &one, pixels_, image_, weights_, filter_, convolution_,
                                   static_cast<cudnnConvolutionFwdAlgo_t>(algorithm), workspace_,
                                   kWorkspaceBytes, &zero, pixels_, out_);
  }

  // Of those that accept the problem.
  int fastest_algorithm() const {
    int best = 0;
    double best_ms = INFINITY;
    for (int algorithm = 0; algorithm < CUDNN_CONVOLUTION_FWD_ALGO_COUNT; ++algorithm) {
      if (run(algorithm) != CUDNN_STATUS_SUCCESS) continue;
      const double ms = device_ms([&] { check(run(algorithm)); }, /*repeats=*/1);
      std::fprintf(stderr, "cuDNN's algorithm %d takes %.3f ms\n", algorithm, ms);
      if (ms < best_ms) best = algorithm, best_ms = ms;
    }
    return best;
  }

 private:
  // Enough for the algorithm that stores every pixel once for each weight.
  static constexpr std::size_t kWorkspaceBytes = std::size_t{16} << 30;

  const float* image_;
  const float* filter_;
  float* out_;
  Buffer<char> workspace_{kWorkspaceBytes};
  cudnnHandle_t handle_;
  cudnnTensorDescriptor_t pixels_;
  cudnnFilterDescriptor_t weights_;
  cudnnConvolutionDescriptor_t convolution_;
};

// Against float64, with the error that any order of summation may make.
__global__ void count_wrong_kernel(const float* image, const float* filter, const float* out,
                                   int* wrong) {
  const int y = blockIdx.y;
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  double sum = 0, magnitude = 0;
  for (int i = 0; i < kSide * kSide; ++i) {
    const int row = y + i / kSide - kRadius;
    const int column = x + i % kSide - kRadius;
    if (row < 0 || row >= kSize || column < 0 || column >= kSize) continue;
    const double term = double{filter[i]} * image[row * kSize + column];
    sum += term;
    magnitude += fabs(term);
  }
  const double allowed = (kSide * kSide + 1) * 0x1p-24 * magnitude;
  if (!(fabs(out[y * kSize + x] - sum) <= allowed)) atomicAdd(wrong, 1);
}

int count_wrong(const float* image, const float* filter, const float* out) {
  const Buffer<int> counter(1);
  count_wrong_kernel<<<dim3(kSize / 256, kSize), 256>>>(image, filter, out, counter);
  int wrong = 0;
  check(cudaMemcpy(&wrong, counter, sizeof wrong, cudaMemcpyDeviceToHost));
  return wrong;
}

int main() {
  const std::vector<float> weights = random_floats(kSide * kSide);
  const Buffer<float> filter(weights), image(random_floats(kPixels));
  const Buffer<float> out(kPixels), peer_out(kPixels);
  const Cudnn cudnn(image, filter, peer_out);
  const int algorithm = cudnn.fastest_algorithm();
  int wrong = 0;
  race(
      "7 x 7 on 8192 x 8192", [&] { convolve(image, weights.data(), out, kSize, kSize); },
      "cuDNN, algorithm " + std::to_string(algorithm), [&] { check(cudnn.run(algorithm)); },
      [&] {
        wrong = count_wrong(image, filter, out);
        return std::to_string(wrong) + " wrong; the peer has " +
               std::to_string(count_wrong(image, filter, peer_out));
      });
  return wrong != 0;
}
