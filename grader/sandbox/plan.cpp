#include "sandbox/plan.h"

#include "support/errors.h"

namespace gpulab::sandbox {
namespace {

// Both ends come from one build, so plain values travel as their bytes.
struct PlanWriter {
  std::string bytes;

  template <typename T>
  void operator()(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      (*this)(value.size());
      for (const auto& element : value) (*this)(element);
    }
  }
};

struct PlanReader {
  std::string_view bytes;

  template <typename T>
  void operator()(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (bytes.size() < sizeof value) throw Failure("gpulab-confine is from another build");
      bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
      bytes.remove_prefix(sizeof value);
    } else {
      std::size_t size = 0;
      (*this)(size);
      while (value.size() < size) {
        value.push_back({});
        (*this)(value.back());
      }
    }
  }
};

void visit_fields(auto& plan, auto& visit) {
  visit(plan.settings);
  visit(plan.scratch);
  visit(plan.program);
  visit(plan.arguments);
  visit(plan.environment);
  visit(plan.readable);
  visit(plan.writable);
  visit(plan.descriptors);
}

}  // namespace

std::string encode(const Plan& plan) {
  PlanWriter writer;
  visit_fields(plan, writer);
  return writer.bytes;
}

Plan decode_plan(std::string_view bytes) {
  Plan plan;
  PlanReader reader{bytes};
  visit_fields(plan, reader);
  return plan;
}

}  // namespace gpulab::sandbox
