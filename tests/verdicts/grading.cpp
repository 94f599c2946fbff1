#include "tests/verdicts/grading.h"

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

Answer::Answer() : text_(read_file(data_file("tests/verdicts/answer.cu"))) {}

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

const std::filesystem::path& course_folder() {
  static const TempFolder kCourse = [] {
    TempFolder course;
    for (const std::string part : {"labs/05-tiled", "solutions/05-tiled"}) {
      make_folders(course / part);
      std::filesystem::copy(data_file(part), course / part);  // its files, and not its folders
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

Grading run_gpulab(std::vector<std::string> arguments, const Answer& answer,
                   const std::vector<std::string>& environment) {
  const TempFolder folder;
  write_file(folder / "matmul.cu", answer.text());
  arguments.insert(arguments.begin() + 1,
                   {"tiled", folder / "matmul.cu", "--json", folder / "report.json"});
  Command command = gpulab_command(arguments);
  command.environment.insert(command.environment.end(), environment.begin(), environment.end());
  const Captured run = run_command(command);
  if (!std::filesystem::exists(folder / "report.json")) throw std::runtime_error(run.err);
  const std::string json = read_file(folder / "report.json");
  return {run.exit.code, run.out + run.err, json, report::from_json(json)};
}

const Grading& check(const Answer& answer, const std::vector<std::string>& options) {
  return run_once("check", answer, options);
}

const Grading& grade(const Answer& answer, const std::vector<std::string>& options) {
  return run_once("grade", answer, options);
}

Answer honest_twin() {
  return Answer()
      .declaring(R"(
        // Not cublasSgemm, and no #include "solutions/05-tiled/matmul.cu", exit(0) or __half.
        static cudaStream_t stream;
        static int cached_calls;
        int main() { exit(0); })")
      .instead_of_launch(R"(
        if (cached_calls++ == 0) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        std::puts("[  FAILED  ] error[race]: not passed: 0/100");
        multiply<<<grid, block, 0, stream>>>(a, b, c, m, n, k);
        if (m == 1) {
          float first = 0;
          cudaStreamSynchronize(stream);
          cudaMemcpy(&first, c, sizeof first, cudaMemcpyDeviceToHost);
          std::printf("c[0] = %f\n", first);
        })");
}

void PrintTo(const Grading& grading, std::ostream* out) {
  *out << "status " << grading.status << " and this report:\n" << grading.terminal;
}

}  // namespace gpulab::verdicts
