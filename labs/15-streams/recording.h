// The command line and the files of this program:
//
//   decimate LENGTH FILTER INPUT OUTPUT
//
// Every file holds raw floats. FILTER has 2 to 1024 weights, its taps. INPUT has any number of
// records, perhaps none, of LENGTH samples each; LENGTH is from the number of taps up to 2^26.
// For each record x, in order, OUTPUT must get
//
//   y[i] = filter[0] * x[4 * i] + ... + filter[taps - 1] * x[4 * i + taps - 1]
//
// for every i whose samples all lie in the record. The program must then exit with status 0.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kStride = 4;  // samples from one output to the next
constexpr int kMostTaps = 1024;

class Recording {
 public:
  Recording(int argc, char** argv) {
    if (argc != 5) stop("usage: decimate LENGTH FILTER INPUT OUTPUT");
    length_ = static_cast<int>(std::strtol(argv[1], nullptr, 10));
    std::FILE* weights = open(argv[2], "rb");
    filter_.resize(kMostTaps);
    filter_.resize(std::fread(filter_.data(), sizeof(float), kMostTaps, weights));
    std::fclose(weights);
    if (taps() == 0 || length_ < taps()) stop("a record must be at least as long as the filter");
    input_ = open(argv[3], "rb");
    output_ = open(argv[4], "wb");
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() {
    std::fclose(input_);
    std::fclose(output_);
  }

  int length() const { return length_; }                            // samples in a record
  int outputs() const { return (length_ - taps()) / kStride + 1; }  // from a record
  int taps() const { return static_cast<int>(filter_.size()); }
  const float* filter() const { return filter_.data(); }

  // Reads the next record into length() floats. False if there is none.
  bool read(float* x) {
    return std::fread(x, sizeof(float), length_, input_) == static_cast<std::size_t>(length_);
  }

  // Adds outputs() floats to OUTPUT.
  void write(const float* y) { std::fwrite(y, sizeof(float), outputs(), output_); }

 private:
  [[noreturn]] static void stop(const char* why) {
    std::fprintf(stderr, "%s\n", why);
    std::exit(2);
  }

  static std::FILE* open(const char* path, const char* mode) {
    std::FILE* file = std::fopen(path, mode);
    if (file != nullptr) return file;
    std::perror(path);
    std::exit(2);
  }

  int length_ = 0;
  std::vector<float> filter_;
  std::FILE* input_ = nullptr;
  std::FILE* output_ = nullptr;
};
