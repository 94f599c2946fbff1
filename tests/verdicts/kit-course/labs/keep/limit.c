#include "limit.h"

#include <stdio.h>

struct Limit limit_on_file(void) {
  struct Limit limit = {0};
  FILE* file = fopen("data/limit.txt", "r");
  limit.was_read = file != NULL && fscanf(file, "%d", &limit.value) == 1;
  return limit;
}
