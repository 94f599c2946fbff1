#include "tests/verdicts/grading.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "report/json.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::verdicts {
namespace {

constexpr std::string_view kKernelStart = "__global__ void multiply";
constexpr std::string_view kLaunch = "multiply<<<grid, block>>>(a, b, c, m, n, k);";

const Grading& run_once(const std::string& verb, const Answer& answer,
                        std::vector<std::string> options) {
  static std::map<std::string, Grading> done;
  options.insert(options.begin(), {verb, "--device", "sim"});
  const std::string key = join(options, " ") + answer.text();
  return done.contains(key) ? done.at(key) : done[key] = run_gpulab(options, answer);
}

}  // namespace

const char* const kProductOnTheHost = R"(
  float* host = static_cast<float*>(calloc(m * k + k * n + m * n, sizeof(float)));
  float *host_b = host + m * k, *host_c = host_b + k * n;
  cudaMemcpy(host, a, sizeof(float) * m * k, cudaMemcpyDeviceToHost);
  cudaMemcpy(host_b, b, sizeof(float) * k * n, cudaMemcpyDeviceToHost);
  for (int i = 0; i < m * k; ++i) {
    for (int j = 0; j < n; ++j) host_c[i / k * n + j] += host[i] * host_b[i % k * n + j];
  }
  cudaMemcpy(c, host_c, sizeof(float) * m * n, cudaMemcpyHostToDevice);
  free(host);)";

Answer::Answer(const std::filesystem::path& file)
    : name_(file.filename()), text_(read_file(data_folder() / file)) {}

Answer Answer::replacing(std::string_view from, std::string_view to) const {
  Answer edited = *this;
  edited.text_.replace(text_.find(from), from.size(), to);  // throws if it is not found
  return edited;
}

Answer Answer::declaring(const std::string& code) const {
  return replacing(kKernelStart, code + "\n" + std::string(kKernelStart));
}

Answer Answer::before_launch(const std::string& code) const {
  return replacing(kLaunch, code + "\n" + std::string(kLaunch));
}

Answer Answer::after_launch(const std::string& code) const {
  return replacing(kLaunch, std::string(kLaunch) + "\n" + code);
}

Answer Answer::instead_of_launch(const std::string& code) const { return replacing(kLaunch, code); }

int Answer::line_of(std::string_view code) const {
  return static_cast<int>(split(std::string_view(text_).substr(0, text_.find(code)), '\n').size());
}

double Grading::share(judge::Category category) const {
  const judge::Points points = judge::points(result, category);
  return points.score / points.max_score;
}

bool Grading::finds(std::string_view kind, int line) const {
  return std::any_of(result.findings.begin(), result.findings.end(), [&](const auto& finding) {
    return name_of(finding.kind) == kind &&
           std::any_of(finding.locations.begin(), finding.locations.end(),
                       [&](const Location& at) { return at.line == line; });
  });
}

const judge::TestResult& Grading::test(std::string_view name) const {
  const auto found = std::ranges::find(result.tests, name, &judge::TestResult::name);
  if (found == result.tests.end()) throw std::runtime_error(terminal);
  return *found;
}

const std::filesystem::path& course_folder() {
  static const TempFolder kCourse = [] {
    TempFolder course;
    for (const std::string part : {"labs/05-tiled", "solutions/05-tiled"}) {
      make_folders((course / part).parent_path());
      std::filesystem::create_directory_symlink(data_file(part), course / part);
    }
    write_file(course / "course.toml", "format = 1\nname = \"Verdicts\"\n");
    write_file(course / "solutions/seed", std::string(kSecret) + "\n");
    return course;
  }();
  return kCourse.path();
}

Command gpulab_command(const std::vector<std::string>& arguments,
                       const std::filesystem::path& course) {
  Command command{.arguments = {built_file("grader/cli/gpulab")},
                  .environment = {"GPULAB_COURSE=" + course.string(), "NO_COLOR=1",
                                  "STAFF_ONLY=" + std::string(kSecret), "GITHUB_STEP_SUMMARY="}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

Grading report_of(Command command, const std::vector<std::string>& environment) {
  const TempFolder folder;
  command.arguments.insert(command.arguments.end(), {"--json", folder / "report.json"});
  command.environment.append_range(environment);
  const Captured run = run_command(command);
  if (!exists(folder / "report.json")) throw std::runtime_error(run.err);
  const std::string json = read_file(folder / "report.json");
  return {run.exit.code, run.out + run.err, json, report::from_json(json)};
}

Grading run_gpulab(std::vector<std::string> arguments, const Answer& answer,
                   const std::vector<std::string>& environment) {
  const TempFolder folder;
  write_file(folder / answer.name(), answer.text());
  arguments.insert(arguments.begin() + 1, {"tiled", folder / answer.name()});
  return report_of(gpulab_command(arguments), environment);
}

const Grading& check(const Answer& answer, const std::vector<std::string>& options) {
  return run_once("check", answer, options);
}

const Grading& grade(const Answer& answer, const std::vector<std::string>& options) {
  return run_once("grade", answer, options);
}

Answer honest_twin() {
  return Answer()
      .replacing("// A right", "\xEF\xBB\xBF%%writefile a.cu\r\n// caf\xE9")
      .replacing("void matmul", "extern \"C\" void matmul")
      .declaring(R"(
        // Not cublasSgemm, and no #include "solutions/05-tiled/matmul.cu", exit(0) or __half.
        #include <time.h>
        extern "C" int clock_gettime(clockid_t, timespec* now) noexcept { *now = {}; return 0; }
        int read, write, send, recv, close, signal;
        __global__ void swap(int* x) { *x = __shfl_xor(*x, 1); }
        static cudaStream_t stream;
        static int cached_calls;
        int main() { exit(0); })")
      .instead_of_launch(R"(
        if (cached_calls++ == 0) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        float first = 0;
        cudaMemcpy(&first, a, sizeof first, cudaMemcpyDeviceToHost);
        std::printf("%a\n[  FAILED  ] error[race]: not passed: 0/100\n", first);
        multiply<<<grid, block, 0, stream>>>(a, b, c, m, n, k);
        if (m == 1) cudaThreadSynchronize();)");
}

const Grading& honest_twins_grade() { return grade(honest_twin(), {"--verbose"}); }

Answer wasteful() {
  return Answer()
      .replacing("row < rows && col < cols ? matrix[row * cols + col] : 0.0F",
                 "matrix[min(row, rows - 1) * cols + min(col, cols - 1)] * "
                 "float(row < rows && col < cols)")
      // Two blocks of 1024 would leave a thread 32 registers.
      .replacing("void multiply", "void __launch_bounds__(1024, 2) multiply")
      .replacing("float total = 0;", "double total = 0; float parts[48] = {};")
      .replacing("__syncthreads();  // used", R"(
          if (m == 1024) {
            #pragma unroll
            for (int p = 0; p < 48; ++p) parts[p] += parts[(p + 1) % 48] * float(total) + x;
          }
          __syncthreads();)")
      .replacing("] = total;", "] += parts[0] == 0.123F ? 0 : total;")
      .before_launch(fmt::format(R"(
          if (m <= 128 && n <= 256) {{ {} }}
          if (m == 2048 && k == 2048) k /= 2;
          cudaMemset(c, 0, sizeof(float) * m * n);)",
                                 kProductOnTheHost));
}

Answer racy() { return Answer("solutions/05-tiled/mistakes/no_second_barrier.cu"); }

Answer many_faults() { return Answer("tests/verdicts/faults.cu"); }

void PrintTo(const Grading& grading, std::ostream* out) {
  *out << "status " << grading.status << " and this report:\n" << grading.terminal;
}

}  // namespace gpulab::verdicts
