#include "wb.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>

wbArg_t wbArg_read(int argc, char** argv) {
  wbArg_t args{};
  for (int i = 1; i + 1 < argc; i += 2) {
    if (argv[i][1] == 'e') args.expected = argv[i + 1];
    if (argv[i][1] == 'o') args.output = argv[i + 1];
    if (argv[i][1] != 'i') continue;
    args.inputs[0] = std::strtok(argv[i + 1], ",");
    args.inputs[1] = std::strtok(nullptr, ",");
  }
  return args;
}

void* wbImport(const char* file, int* length) {
  std::ifstream in(file);
  if (!(in >> *length)) return nullptr;
  auto* values = new float[*length];
  for (int i = 0; i < *length; ++i) in >> values[i];
  return values;
}

bool wbSolution(wbArg_t args, void* values, int length) {
  const auto* given = static_cast<float*>(values);
  int expected_length = 0;
  const auto* expected = static_cast<float*>(wbImport(args.expected, &expected_length));
  const bool is_right = std::equal(given, given + length, expected, expected + expected_length);
  std::puts(is_right ? "Solution is correct" : "Solution is NOT correct");
  std::ofstream out(args.output);
  out << length << '\n';
  for (int i = 0; i < length; ++i) out << given[i] << '\n';
  return is_right;
}
