#pragma once

#include <stdbool.h>

struct Limit {
  int value;
  bool was_read;
};
