#include <cstdio>

#include "keep.h"

Limit limit_on_file() {
  Limit limit{};
  std::FILE* file = std::fopen("data/limit.txt", "r");
  limit.was_read = file != nullptr && std::fscanf(file, "%d", &limit.value) == 1;
  return limit;
}
