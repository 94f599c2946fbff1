#include "sim/conformance/cases.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <sstream>

#include "sim/conformance/layout.h"
#include "sim/engine/ops/float_formats.h"
#include "sim/ptx/mnemonic.h"
#include "sim/ptx/parser.h"

namespace gpulab::conformance {
namespace {

constexpr std::size_t kSampleEvery = 13;
constexpr const char* kNameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789TU";

void expand_braces(const std::string& line, std::vector<std::string>& lines) {
  const std::size_t open = line.find('{');
  if (open == std::string::npos) return lines.push_back(line);
  const std::size_t close = line.find('}');
  std::istringstream choices(line.substr(open + 1, close - open - 1) + ",");
  for (std::string choice; std::getline(choices, choice, ',');) {
    expand_braces(line.substr(0, open).append(choice).append(line.substr(close + 1)), lines);
  }
}

unsigned register_bits(const std::string& type) {
  const auto known = sim::ptx::type_named(type);
  return known ? std::max(16U, 8 * known->bytes()) : 32;
}

Pool pool_of(const std::string& type) {
  static const std::map<std::string, Pool> kByType{
      {"f16", f16},     {"bf16", bf16},     {"f32", f32}, {"f64", f64},
      {"f16x2", f16x2}, {"bf16x2", bf16x2}, {"n", small}, {"m", moderate}};
  if (kByType.contains(type)) return kByType.at(type);
  return static_cast<Pool>(i16 + std::countr_zero(register_bits(type) / 16));
}

// Writes the kernel for one line of the table.
class KernelWriter {
 public:
  explicit KernelWriter(const std::string& line) {
    std::istringstream modifiers(line.substr(0, line.find(' ')));
    for (std::string modifier; std::getline(modifiers, modifier, '.');) {
      if (sim::ptx::type_named(modifier)) types_.push_back(modifier);
    }
    for (std::size_t at = 0; at < line.size();) {
      const char mark = line[at++];
      if (mark != '=' && mark != '$') {
        code_ += mark == 'T' ? types_.back() : std::string(1, mark);
        continue;
      }
      const std::string name = line.substr(at, line.find_first_not_of(kNameCharacters, at) - at);
      at += name.size();
      const std::string type = name == "T" ? types_.back() : (name == "U" ? types_.front() : name);
      code_ += mark == '=' ? result(type) : input(type);
    }
  }

  const std::string& result_type() const { return result_type_; }

  void write(std::ostream& out, const std::string& kernel) const {
    out << ".entry " << kernel << "(.param .u64 in, .param .u64 out) {\n"
        << ".reg .b64 from, to, r64_<9>; .reg .b32 t, r32_<9>; .reg .b16 r16_<9>; .reg .pred "
           "p<9>;\n"
        << "mov.u32 t, %ctaid.x; mov.u32 r32_0, %tid.x; mad.lo.u32 t, t, " << kBlockThreads
        << ", r32_0;\n"
        << "ld.param.u64 from, [in]; mad.wide.u32 from, t, 8, from;\n"
        << "ld.param.u64 to, [out]; mad.wide.u32 to, t, 8, to;\n"
        << loads_.str() << code_ << ";\n";
    if (result_type_ == "p") out << "selp.b32 r32_0, 1, 0, p0;\n";
    const unsigned bits = register_bits(result_type_);
    out << "st.global.b" << bits << " [to], r" << bits << "_0;\n}\n";
  }

 private:
  static std::string register_name(const std::string& type, unsigned number) {
    std::ostringstream name;
    name << 'r' << register_bits(type) << '_' << number;
    return name.str();
  }

  std::string result(const std::string& type) {
    result_type_ = type;
    return type == "p" ? "p0" : register_name(type, 0);
  }

  std::string input(const std::string& type) {
    const unsigned offset = (pool_of(type) * kOperands + inputs_++ % kOperands) * kThreads * 8;
    std::string name = register_name(type, inputs_);
    loads_ << "ld.global.b" << register_bits(type) << ' ' << name << ", [from+" << offset << "];\n";
    if (type != "p") return name;
    loads_ << "setp.lt.s32 p" << inputs_ << ", " << name << ", 0;\n";
    return std::string("p").append(std::to_string(inputs_));
  }

  std::vector<std::string> types_;
  std::string result_type_;
  std::ostringstream loads_;
  std::string code_;
  unsigned inputs_ = 0;
};

double number_in(std::uint64_t bits, const std::string& type) {
  if (type == "f64") return std::bit_cast<double>(bits);
  if (type == "f32" || type == "tf32")
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type.starts_with("f16")) return sim::widen_half(bits);
  return type.starts_with("bf16") ? sim::widen_bfloat(bits) : 0;
}

}  // namespace

Suite suite_from_table(const std::string& instructions) {
  std::vector<std::string> lines;
  std::istringstream table(instructions);
  for (std::string line; std::getline(table, line);) {
    if (!line.empty() && line[0] != '#') expand_braces(line, lines);
  }
  Suite suite;
  std::ostringstream ptx;
  ptx << ".version 8.1\n.target sm_90\n.address_size 64\n";
  for (const std::string& line : lines) {
    Case test{.kernel = std::string("case").append(std::to_string(suite.cases.size()))};
    std::istringstream words(line);
    if (words.peek() == '~') {
      Tolerance& tolerance = test.tolerance.emplace();
      words.ignore() >> tolerance.relative >> tolerance.floor >> std::ws;
    }
    std::getline(words, test.name);
    const KernelWriter writer(test.name);
    writer.write(ptx << ".visible ", test.kernel);
    test.result_type = writer.result_type();
    suite.cases.push_back(test);
  }
  suite.ptx = ptx.str();
  return suite;
}

Suite suite_from_kernels(const std::string& ptx) {
  Suite suite{ptx};
  for (const sim::ir::Function& function : sim::ptx::parse(ptx).functions) {
    if (!function.is_kernel) continue;
    Case test{function.name, function.name};
    if (function.name.starts_with("near_f32"))
      test = {test.name, test.kernel, "f32", Tolerance{5e-7, 2e-38}};
    if (function.name.starts_with("near_f64"))
      test = {test.name, test.kernel, "f64", Tolerance{5e-16, 3e-308}};
    suite.cases.push_back(test);
  }
  return suite;
}

std::string summarise(const Case& test, const std::vector<std::uint64_t>& results) {
  std::ostringstream summary;
  summary << std::hex;
  if (test.tolerance) {
    for (std::size_t i = 0; i < results.size(); i += kSampleEvery)
      summary << (i == 0 ? "" : " ") << results[i];
    return summary.str();
  }
  std::uint64_t digest = 0;
  for (const std::uint64_t result : results) {
    const bool open = std::isnan(number_in(result, test.result_type));
    const std::uint64_t kept =
        test.result_type.ends_with("x2") ? result | 0xffff : ~std::uint64_t{0};
    digest = (std::rotl(digest, 23) ^ (open ? kept : result)) * 0x9e3779b97f4a7c15 + 1;
  }
  summary << digest;
  return summary.str();
}

bool agree(const Case& test, const std::string& ours, const std::string& recorded) {
  if (!test.tolerance) return ours == recorded;
  std::istringstream left(ours);
  std::istringstream right(recorded);
  for (std::uint64_t got = 0, want = 0; left >> std::hex >> got;) {
    if (!(right >> std::hex >> want)) return false;
    const double a = number_in(got, test.result_type);
    const double b = number_in(want, test.result_type);
    const double allowed = test.tolerance->relative * std::max(std::abs(b), test.tolerance->floor);
    const bool near = std::isfinite(b) && std::abs(a - b) <= allowed;
    if (a != b && !near && !(std::isnan(a) && std::isnan(b))) return false;
  }
  return true;
}

}  // namespace gpulab::conformance
