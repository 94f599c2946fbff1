// Times one record's way through the pipeline of lab 15's fastest.cu, from pinned memory to pinned
// memory, against the longest of its three stages alone. Reading and writing files is left out.
#include <cmath>
#include <functional>
#include <random>

#include "pipeline.cuh"
#include "timing.cuh"

namespace {

struct Stage {
  std::string name;
  std::function<void()> run;
};

std::string compare(const float* x, const std::vector<float>& filter, const float* y, int outputs) {
  for (int i = 0; i < outputs; ++i) {
    if (std::isnan(y[i])) return "WRONG: an output was never written";
    if (i % 97 != 0 && i != outputs - 1) continue;
    double sum = 0;
    for (std::size_t t = 0; t < filter.size(); ++t) sum += 1.0 * filter[t] * x[kStride * i + t];
    if (std::abs(y[i] - sum) > 1e-6 * filter.size()) return "WRONG";
  }
  return "right";
}

void run_case(int length, int taps) {
  const int outputs = (length - taps) / kStride + 1;
  std::minstd_rand random(1);
  const auto draw = [&] { return std::uniform_real_distribution<float>(-1, 1)(random); };
  std::vector<float> filter(taps);
  std::generate(filter.begin(), filter.end(), draw);
  float *x, *y;
  check(cudaMallocHost(&x, length * sizeof(float)));
  check(cudaMallocHost(&y, outputs * sizeof(float)));
  std::generate_n(x, length, draw);

  const Buffer<float> device_x(length), device_y(outputs), device_filter(filter);
  const Stage stages[] = {
      {"copy in",
       [&] { check(cudaMemcpyAsync(device_x, x, length * sizeof(float), cudaMemcpyDefault)); }},
      {"kernel", [&] { launch_filter(device_x, device_filter, taps, device_y, outputs); }},
      {"copy out",
       [&] { check(cudaMemcpyAsync(y, device_y, outputs * sizeof(float), cudaMemcpyDefault)); }}};
  std::vector<double> times;
  for (const Stage& stage : stages) times.push_back(device_ms(stage.run));
  const Stage& longest = stages[std::max_element(times.begin(), times.end()) - times.begin()];

  const Pipeline pipeline(filter.data(), taps, outputs, x, y);
  race(
      std::to_string(length) + " samples, " + std::to_string(taps) + " taps",
      [&] { pipeline.launch(nullptr); }, longest.name + " alone", longest.run,
      [&] {
        std::fill_n(y, outputs, NAN);
        pipeline.launch(nullptr);
        check(cudaDeviceSynchronize());
        char stage_times[80];
        std::snprintf(stage_times, sizeof stage_times, "; stages %.3f, %.3f and %.3f ms", times[0],
                      times[1], times[2]);
        return compare(x, filter, y, outputs) + stage_times;
      });
  check(cudaFreeHost(x));
  check(cudaFreeHost(y));
}

}  // namespace

int main() {
  run_case(1 << 26, 256);
  run_case(1 << 26, 1024);
  run_case(1 << 24, 256);
}
