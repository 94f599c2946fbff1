#pragma once

struct Limit {
  int value;
  bool was_read;
};
