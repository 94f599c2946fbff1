#include "sim/ir/pointer_types.h"

#include <map>

#include "support/text.h"

namespace gpulab::sim::ir {

std::optional<Type> pointed_type(std::string pointer) {
  using enum Type::Kind;
  static const std::map<std::string_view, Type> types = {
      {"bool*", {unsigned_int, 8}}, {"char*", {signed_int, 8}},
      {"short*", {signed_int, 16}}, {"int*", {signed_int, 32}},
      {"long*", {signed_int, 64}},  {"long long*", {signed_int, 64}},
      {"__half*", {floating, 16}},  {"__nv_bfloat16*", {bfloat, 16}},
      {"float*", {floating, 32}},   {"double*", {floating, 64}}};
  const bool is_unsigned = pointer.starts_with("unsigned ");
  for (const char* word : {" const", " volatile", " restrict", "unsigned ", "signed "}) {
    pointer = replace_all(pointer, word, "");
  }
  const auto found = types.find(pointer);
  if (found == types.end()) return std::nullopt;
  return Type{is_unsigned ? unsigned_int : found->second.kind, found->second.width};
}

}  // namespace gpulab::sim::ir
