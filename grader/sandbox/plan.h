// What Confined and its supervisor, the program gpulab-confine, tell each other.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sandbox/confined.h"

namespace gpulab::sandbox {

struct Plan {
  struct Settings {
    Limits limits;
    Layers layers;
    bool may_start_programs = false;
    bool gpu = false;
    int judge = 0;  // the process that waits for it
  } settings;
  std::string scratch;
  std::string program;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::vector<std::string> readable;
  std::vector<std::string> writable;  // devices
  std::vector<int> descriptors;       // those that the program keeps
};

std::string encode(const Plan& plan);
Plan decode_plan(std::string_view bytes);

// The supervisor sends one when the program has started, and one when all of it has ended. If it
// fails, it sends one with `failed` set and then its reason.
struct Status {
  bool failed = false;
  int pid = 0;
  Exit exit;
  Limit exceeded = Limit::none;
  bool stopped = false;  // on request
};

}  // namespace gpulab::sandbox
