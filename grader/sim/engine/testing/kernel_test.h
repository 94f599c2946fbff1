// Runs the kernels of this folder, on each vector unit that the processor has.
#pragma once

#include <gmock/gmock.h>

#include <numeric>

#include "sim/engine/testing/rig.h"
#include "sim/engine/vector_unit.h"

namespace gpulab {

inline void PrintTo(const Finding& finding, std::ostream* out) {
  *out << name_of(finding.kind) << " (severity " << static_cast<int>(finding.severity)
       << "): " << finding.message;
  for (const Location& at : finding.locations) *out << "; line " << at.line << ": " << at.label;
}

}  // namespace gpulab

namespace gpulab::sim::testing {

struct Outcome {
  std::vector<Finding> findings;
  std::vector<int> in;
  std::vector<int> out;
  LaunchResult result;
};

class OnEachVectorUnit : public ::testing::TestWithParam<VectorUnit> {
 protected:
  void SetUp() override { use_vector_unit(GetParam()); }

 public:
  static auto units() {
    std::vector<VectorUnit> units{VectorUnit::portable, VectorUnit::avx2, VectorUnit::avx512};
    units.resize(static_cast<std::size_t>(widest_vector_unit()) + 1);
    return ::testing::ValuesIn(units);
  }
};

inline Outcome run_kernel(const std::string& file, const std::string& kernel, const Shape& shape,
                          const LaunchOptions& options = {}) {
  Rig rig(text_of(std::string(PTX_FOLDER) + "/" + file + ".ptx"));
  rig.options = options;
  std::vector<int> counting(1024);
  std::iota(counting.begin(), counting.end(), 0);
  const Address in = rig.upload(counting);
  const Address out = rig.unset(counting.size());
  Outcome outcome{.result = rig.launch(kernel, shape, in, out)};
  outcome.in = rig.download(in);
  outcome.out = rig.download(out);
  outcome.findings = rig.findings.all();
  return outcome;
}

inline std::string source_at(const Location& at) {
  std::istringstream source(text_of(at.file));
  std::string line;
  for (int i = 0; i < at.line; ++i) std::getline(source, line);
  return line;
}

// One finding and no other, whose lines hold each of `snippets`.
inline auto IsOnly(Severity severity, Kind kind, const std::vector<std::string>& snippets) {
  using namespace ::testing;
  std::vector<Matcher<Finding>> all{Field(&Finding::kind, kind),
                                    Field(&Finding::severity, severity)};
  for (const std::string& snippet : snippets) {
    all.push_back(Field(&Finding::locations, Contains(ResultOf(source_at, HasSubstr(snippet)))));
  }
  return ElementsAre(AllOfArray(all));
}

inline auto IsError(Kind kind, const std::vector<std::string>& snippets) {
  return IsOnly(Severity::error, kind, snippets);
}

inline auto IsWarning(Kind kind, const std::vector<std::string>& snippets) {
  return IsOnly(Severity::warning, kind, snippets);
}

}  // namespace gpulab::sim::testing
