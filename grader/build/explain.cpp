#include "build/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "build/lookalikes.h"
#include "build/program.h"
#include "build/toolchain.h"
#include "build/unset_values.h"
#include "common/runtime/nvidia_libraries.h"
#include "finding/lacks.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::build {
namespace {

using submission::Function;

// nvcc's numbers for its warnings.
constexpr int kUsedBeforeSet = 549;
constexpr int kDeviceVariableRead = 20091;
constexpr int kDeviceVariableWritten = 20092;

constexpr std::size_t kMaxErrors = 5;
constexpr std::size_t kMaxWarnings = 5;

struct Advice {
  std::string_view when;  // a part of the compiler's message
  std::string_view help;
};

// The last that matches is given.
constexpr Advice kAdvice[] = {
    {"No such file or directory",
     "check the name; keep your own headers beside this file, and hand them in with it"},
    {"conio.h: No such", "only Windows has this header; remove it, and calls such as `getch`"},
    {"indows.h: No such", "only Windows has this header; for timing, use `<chrono>`"},
    {"helper_cuda.h: No such", "it is part of NVIDIA's samples, not of CUDA; copy it, or drop it"},
    {"\" is undefined", "check its spelling, that it is declared above, and its `#include`"},
    {"Permission denied", "an answer can include only its own files, the lab's and the toolkit's"},
    {"calling a __host__ function", "a kernel can call only `__device__` functions"},
    {"calling a __device__ function", "only kernels and other `__device__` functions can call it"},
    {"__global__ function call must be configured", "launch it as `kernel<<<grid, block>>>(...)`"},
    {"must have a void return type",
     "a kernel returns `void`; write its results through a pointer"},
    {"must have a constant value",
     "an array's size is fixed at compile time: use a `constexpr`, or `extern __shared__`"},
    {"variable length array cannot", "use a `constexpr` size, or `extern __shared__`"},
    {"without '.sync' is not", "use the form that ends in `_sync`, and give it a mask of lanes"},
    {"expected a \";\"", "the semicolon is usually missing at the end of the line before"},
    {"\"void\" is incompatible with parameter of type \"cudaError",
     "a launch returns nothing: launch, and then check `cudaGetLastError()`"},
    {"texture is not a template", "CUDA 12 removed texture references; read through a pointer"},
    {"uses too much shared data", "`__shared__` arrays may take 48 KB in all; use smaller tiles"},
    {"is undefined in device code", "pass it to the kernel as an argument, or make it `constexpr`"},
    {"unrecognized token", "retype the line: pasted text often has curly quotes or odd spaces"},
    {"is defined more than once", "keep one definition; a function in a header must be `inline`"},
    {"is used but never defined", "define it, with the same parameter types as its declaration"},
    {"`omp_", "OpenMP needs `--nvcc-args=\"-Xcompiler -fopenmp\"`"},
};

bool is_in_own_file(const Diagnostic& diagnostic, const Context& context) {
  return !diagnostic.places.empty() && file_at(diagnostic.places.front(), context.files) != nullptr;
}

// "void add(const float* a)" and "add(float const*)" both give "add".
std::string function_name_in(std::string_view declaration) {
  const std::string_view head = trim(declaration.substr(0, declaration.find('(')));
  return std::string(head.substr(head.find_last_of(" *&:") + 1));
}

// Names that start with "cuda" may be the student's own, so the toolkit's headers decide.
bool is_cuda_call(const std::string& symbol) {
  if (!symbol.starts_with("cu") && !symbol.starts_with("__cuda")) return false;
  if (symbol.find('(') != std::string::npos) return false;
  if (symbol.starts_with("__cudaRegisterLinkedBinary")) return false;  // a device link makes it
  if (symbol.starts_with("__cuda") || symbol.starts_with("cudaProfiler")) return true;
  const std::string name = symbol.substr(0, symbol.find('_'));  // less any "_v2" or "_ptsz"
  for (const char* header : {"cuda_runtime_api.h", "cuda_device_runtime_api.h", "cuda.h"}) {
    const std::filesystem::path path = toolchain().cuda_include / header;
    if (exists(path) && read_file(path).find(" " + name + "(") != std::string::npos) return true;
  }
  return false;
}

bool needs_cuda_library(const Diagnostic& diagnostic) {
  const std::string& symbol = diagnostic.undefined_symbol;
  if (!symbol.empty())
    return symbol.find('(') == std::string::npos && wire::library_of(symbol) != nullptr;
  return diagnostic.message.ends_with("No such file or directory") &&
         wire::library_of(diagnostic.message) != nullptr;
}

Finding plain_finding(const Diagnostic& diagnostic, const Context& context) {
  // array_sizes.h renames some calls.
  const std::string message = replace_all(diagnostic.message, "gpulab_cuda", "cuda");
  Finding finding{.kind = diagnostic.is_error ? Kind::compile_error : Kind::compiler_warning,
                  .severity = diagnostic.is_error ? Severity::error : Severity::note,
                  .message = printable_line(shorten(message, 400))};
  // Compilers put names in quotes.
  const std::string words = replace_all(message, "`", "\"");
  const std::vector<std::string_view> pieces = split(words, '"');
  for (std::size_t i = 1; i < pieces.size(); i += 2)
    finding.names.push_back(shorten(pieces[i], 100));
  for (const Location& place : diagnostic.places) {
    const OwnFile* file = file_at(place, context.files);
    if (file != nullptr && (finding.locations.empty() || !place.label.empty())) {
      finding.locations.push_back({file->name, place.line, 0, place.label});
    }
  }
  for (const std::string& detail : diagnostic.details) {
    finding.notes.push_back(printable_line(shorten(replace_all(detail, kSourceRoot, ""), 300)));
  }
  for (const auto& [when, help] : kAdvice) {
    if (diagnostic.is_error && finding.message.find(when) != std::string::npos) finding.help = help;
  }
  if (context.is_answer && needs_cuda_library(diagnostic)) {
    finding.help = "NVIDIA's libraries are not available to an answer; write the kernel yourself";
  }
  return finding;
}

std::string why_not_an_entry_point(const Function& function) {
  if (function.is_device) {
    return "this one is device code; the tests call a host function, which launches your kernel";
  }
  if (function.is_local) return "this one is `static` or `inline`, so the tests cannot call it";
  if (function.is_extern_c) return "this one is `extern \"C\"`, which gives it another name";
  return "this one has other parameter types, or is inside a namespace or a class";
}

Finding missing_entry_point(const std::string& declaration, const Context& context) {
  const std::string name = function_name_in(declaration);
  Finding finding{.kind = Kind::missing_entry_point,
                  .message = fmt::format("the tests call `{}`, which is not defined", name),
                  .help = fmt::format("define it exactly as `{}`", declaration),
                  .names = {name}};
  for (const auto& [path, file] : context.files) {
    if (const Function* namesake = file.outline.find(name)) {
      finding.message = fmt::format("`{}` is not defined as the tests call it", name);
      finding.locations = {{file.name, namesake->line, 0, why_not_an_entry_point(*namesake)}};
      return finding;
    }
    for (const Function& function : file.outline.functions) {
      if (!function.is_device && nearest_name(name, {function.name})) {
        finding.locations = {{file.name, function.line, 0, "did you mean to give this that name?"}};
      }
    }
  }
  return finding;
}

// The names that the entry points, or main, can lead to. Macros may lead anywhere.
std::set<std::string> names_in_reach(const Context& context) {
  std::multimap<std::string, const Function*> functions;
  std::vector<std::string> pending = {"operator", ">"};  // what the outline cannot name
  for (const std::string& entry : context.entry_points) pending.push_back(function_name_in(entry));
  if (context.entry_points.empty()) pending.emplace_back("main");
  for (const auto& [path, file] : context.files) {
    for (const Function& function : file.outline.functions)
      functions.emplace(function.name, &function);
    pending.insert(pending.end(), file.outline.names_in_macros.begin(),
                   file.outline.names_in_macros.end());
  }
  std::set<std::string> reached;
  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (!reached.insert(name).second) continue;
    for (auto [at, end] = functions.equal_range(name); at != end; ++at) {
      pending.insert(pending.end(), at->second->names_used.begin(), at->second->names_used.end());
    }
  }
  return reached;
}

enum class Code { unreached, host, device };

Code code_at(const Location& place, const Context& context) {
  for (const Function& function : file_at(place, context.files)->outline.functions) {
    if (place.line < function.line || place.line > function.last_line) continue;
    if (!names_in_reach(context).contains(function.name)) break;
    return function.is_device ? Code::device : Code::host;
  }
  return Code::unreached;
}

// The compiler may make up a value here, which the simulator could not tell from a real one. In
// host code, and in kernels that are never launched, the tests see any harm for themselves.
Finding used_before_set(const Diagnostic& diagnostic, const Context& context) {
  const Finding plain = plain_finding(diagnostic, context);
  Finding finding =
      unset_variable(plain.names.empty() ? "" : plain.names.front(), plain.locations.front());
  finding.notes = plain.notes;
  if (code_at(diagnostic.places.front(), context) == Code::device)
    finding.severity = Severity::error;
  return finding;
}

// `words` are compat.h's: "CUDA has removed `old`; use `new`". An answer is held to today's CUDA,
// while a program for `run` may well be someone else's, and old.
Finding removed_api(const Diagnostic& warning, std::string_view words, const Context& context) {
  words = words.substr(0, words.find_first_of("\"["));
  const std::size_t end = words.find("; ");
  Finding finding = plain_finding(warning, context);
  finding.kind = Kind::removed_api;
  finding.severity = context.is_answer ? Severity::warning : Severity::note;
  finding.message = printable_line(words.substr(0, end));
  finding.notes = {"gpulab supplies it, but plain nvcc would reject this line"};
  if (end != std::string_view::npos) finding.help = printable_line(trim(words.substr(end + 2)));
  return finding;
}

Finding explain_warning(const Diagnostic& warning, const Context& context) {
  if (const std::size_t at = warning.message.find("CUDA has removed "); at != std::string::npos) {
    return removed_api(warning, std::string_view(warning.message).substr(at), context);
  }
  if (warning.number == kUsedBeforeSet) return used_before_set(warning, context);
  Finding finding = plain_finding(warning, context);
  const bool uses_stand_in =
      warning.number == kDeviceVariableRead || warning.number == kDeviceVariableWritten;
  if (uses_stand_in && code_at(warning.places.front(), context) == Code::host) {
    finding.kind = Kind::wrong_side;
    finding.severity = Severity::error;
    finding.message = replace_all(finding.message, "\"", "`");
    finding.notes = {"host code reaches only a stand-in for it, which no kernel sees"};
    finding.help = "use `cudaMemcpyToSymbol` and `cudaMemcpyFromSymbol`, or make it `__managed__`";
  }
  return finding;
}

Finding explain_error(const Diagnostic& diagnostic, const Context& context) {
  Finding finding = plain_finding(diagnostic, context);
  const std::string& symbol = diagnostic.undefined_symbol;
  if (symbol.empty() && is_in_own_file(diagnostic, context)) {
    const Location& place = diagnostic.places.front();
    if (auto lookalike = lookalike_behind(*file_at(place, context.files), place.line))
      return *lookalike;
  }
  for (const std::string& entry : context.entry_points) {
    const bool is_ours = !symbol.empty() && finding.locations.empty();
    if (is_ours && function_name_in(entry) == function_name_in(symbol)) {
      return missing_entry_point(entry, context);
    }
  }
  if (symbol == "main") {
    return {.kind = Kind::missing_entry_point,
            .message = "the program has no `main`",
            .help = context.is_answer
                        ? "an answer to this lab is a whole program"
                        : "name the file that has it too; to test an answer to a lab, "
                          "use `gpulab check`"};
  }
  return finding;
}

void throw_if_only_cuda_is_missing(const std::vector<Diagnostic>& errors, const Context& context) {
  const auto is_cuda = [](const Diagnostic& error) { return is_cuda_call(error.undefined_symbol); };
  if (errors.empty() || !std::ranges::all_of(errors, is_cuda)) return;
  const std::vector<Location> places = plain_finding(errors.front(), context).locations;
  throw lacking_call(printable_line(errors.front().undefined_symbol),
                     places.empty() ? Location{} : places.front());
}

std::vector<Diagnostic> errors_among(std::vector<Diagnostic> diagnostics) {
  std::erase_if(diagnostics, [](const Diagnostic& diagnostic) {
    return !diagnostic.is_error || diagnostic.message.ends_with("ld returned 1 exit status") ||
           diagnostic.message.starts_with("Ptx assembly aborted");
  });
  return diagnostics;
}

}  // namespace

std::set<std::string> missing_cuda_calls(const std::vector<Diagnostic>& diagnostics) {
  std::set<std::string> names;
  for (const Diagnostic& error : errors_among(diagnostics)) {
    const std::string& name = error.undefined_symbol;
    if (!name.empty() && (is_cuda_call(name) || needs_cuda_library(error))) names.insert(name);
  }
  return names;
}

bool is_about_unset_value(const Diagnostic& diagnostic) {
  return (diagnostic.number == kUsedBeforeSet && !diagnostic.is_error) ||
         warns_of_unset_value(diagnostic);
}

bool blames_own_code(const std::vector<Diagnostic>& diagnostics, const Context& context) {
  const std::vector<Diagnostic> errors = errors_among(diagnostics);
  if (errors.empty()) return false;
  return !errors.front().undefined_symbol.empty() || is_in_own_file(errors.front(), context);
}

std::vector<Finding> explain(const std::vector<Diagnostic>& diagnostics, const Context& context) {
  const std::vector<Diagnostic> errors = errors_among(diagnostics);
  throw_if_only_cuda_is_missing(errors, context);

  std::vector<Finding> findings;
  const auto add = [&](Finding finding, std::size_t limit) {
    const auto same_kind = [&](const Finding& held) {
      return held.kind == finding.kind && held.severity == finding.severity;
    };
    const auto same = [&](const Finding& held) {
      return held.message == finding.message && held.severity >= finding.severity;
    };
    const std::size_t count = std::count_if(findings.begin(), findings.end(), same_kind);
    if (count < limit && std::none_of(findings.begin(), findings.end(), same)) {
      findings.push_back(std::move(finding));
    }
  };
  for (const Diagnostic& error : errors) add(explain_error(error, context), kMaxErrors);
  for (const Diagnostic& warning : diagnostics) {
    if (!errors.empty()) break;
    if (warns_of_unset_value(warning)) {
      if (auto finding = unset_host_value(warning, context.files)) add(*finding, kMaxWarnings);
    } else if (is_in_own_file(warning, context)) {
      add(explain_warning(warning, context), kMaxWarnings);
    }
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
  return findings;
}

}  // namespace gpulab::build
