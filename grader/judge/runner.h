// One program on a real GPU, whose calls the judge times by its own clock.
//
// The buffers are the judge's. Part of each input arrives only after the clock starts, and part of
// each output is fetched before it stops, so work outside that window gives a wrong answer.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <random>

#include "course/lab.h"
#include "gpu/timing.h"
#include "judge/buffers.h"
#include "judge/student_process.h"

namespace gpulab::judge {

class Runner {
 public:
  struct Timed {
    CallOutcome outcome;
    gpu::Turn turn;
    double response_ms = 0;  // before it, from the request until the card attended to the process
  };

  Runner(const std::filesystem::path& program, const course::Lab& lab);

  // With `keep_outputs`, the call's buffers get them. The process is stopped after `limit`.
  Timed run(const Call& call, bool keep_outputs, std::chrono::duration<double> limit);

  // Makes a call that has just run again and again on the same inputs, for a few milliseconds, and
  // puts its usual time into `timed`. It is left alone if it was long, or failed.
  void repeat(const Call& call, Timed& timed, std::chrono::duration<double> limit);

  std::string stop();  // returns what the program printed

 private:
  struct Sample {
    std::shared_ptr<suite::Storage> buffer;
    Place place;
    gpu::Stripes stripes;
    std::vector<std::byte> bytes;
  };

  SharedArena& arena_on(suite::Side side);
  std::vector<Sample> sample(const Call& call, bool (suite::Storage::*is_wanted)() const);
  std::vector<Sample> upload_all_but_a_sample(const Call& call);
  Timed time_window(const Call& call, const std::vector<Sample>& inputs,
                    std::vector<Sample>& outputs, std::chrono::duration<double> limit);

  HostArena host_memory_;
  // Made even if no buffer needs it: a card that fails then does so before the answer has started.
  std::unique_ptr<SharedArena> device_memory_ = make_gpu_arena();
  Buffers buffers_;
  StudentProcess process_;
  std::uint32_t turn_ = 0;
  std::mt19937_64 random_{std::random_device{}()};
};

}  // namespace gpulab::judge
