#include "common/testing/suite.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "judge/fixture.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/parallel.h"

namespace gpulab::suite {
namespace {

using judge::Fixture;

// SplitMix64's mixer over a counter: any stretch can be made apart from the rest, on any core.
[[gnu::always_inline]] inline std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + index * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// Sets each value from 64 random bits of its own.
template <typename T, typename FromBits>
void fill_from_bits(std::span<T> values, FromBits from_bits) {
  constexpr std::size_t kStretch = 1 << 20;
  const std::uint64_t seed = Fixture::current().next_seed();
  const auto fill_stretch = [&](std::size_t stretch) {
    // Copies, since a store of a byte could otherwise change any of them.
    const auto [own_seed, convert, data] = std::tuple(seed, from_bits, values.data());
    const std::size_t end = std::min(values.size(), (stretch + 1) * kStretch);
    for (std::size_t i = stretch * kStretch; i < end; ++i) {
      data[i] = static_cast<T>(convert(random_bits(own_seed, i)));
    }
  };
  // On the simulator, the other cores are running other tests.
  parallel_for((values.size() + kStretch - 1) / kStretch, fill_stretch,
               on_gpu() ? usable_cores() : 1);
}

template <typename T>
void fill_uniform(std::span<T> values, double low, double high) {
  // With no 0 among them, each term shows in its sum.
  if (has_own_sizes())
    return fill_from_bits(values, [](std::uint64_t bits) { return 1 + bits % 9; });
  const double step = (high - low) * 0x1p-53;
  fill_from_bits(values, [=](std::uint64_t bits) {
    return low + step * static_cast<double>(static_cast<std::int64_t>(bits >> 11));
  });
}

template <typename T>
void fill_between(std::span<std::byte> bytes, std::uint64_t low, std::uint64_t high) {
  using Wide = unsigned __int128;
  const std::uint64_t spread = high - low;
  fill_from_bits(std::span(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)),
                 [=](std::uint64_t bits) {
                   return low + static_cast<std::uint64_t>((Wide{bits} * spread + bits) >> 64);
                 });
}

}  // namespace

void on_all_cores(std::size_t count, const std::function<void(std::size_t)>& body) {
  parallel_for(count, body);
}

bool on_gpu() { return Fixture::current().on_gpu(); }

int random_int(int low, int high) {
  if (high < low) throw Failure("a test calls random_int with `high` below `low`");
  const auto choices = static_cast<std::uint64_t>(std::int64_t{high} - low + 1);
  return static_cast<int>(low +
                          static_cast<std::int64_t>(Fixture::current().next_seed() % choices));
}

void fill_random(std::span<float> values, double low, double high) {
  fill_uniform(values, low, high);
}

void fill_random(std::span<double> values, double low, double high) {
  fill_uniform(values, low, high);
}

void fill_random_between(std::span<std::byte> bytes, std::size_t element_bytes, std::uint64_t low,
                         std::uint64_t high) {
  switch (element_bytes) {
    case 1:
      return fill_between<std::uint8_t>(bytes, low, high);
    case 2:
      return fill_between<std::uint16_t>(bytes, low, high);
    case 4:
      return fill_between<std::uint32_t>(bytes, low, high);
    default:
      return fill_between<std::uint64_t>(bytes, low, high);
  }
}

std::string lab_file(const std::string& name) {
  const course::Lab& lab = Fixture::current().lab();
  for (const std::filesystem::path& folder : {lab.folder, lab.staff_folder}) {
    const std::filesystem::path file = (folder / name).lexically_normal();
    if (is_within(file, folder / course::kDataFolder) && exists(file)) return read_file(file);
  }
  throw Failure(fmt::format("a test reads `{}`, which is no file under the lab's {}/", name,
                            course::kDataFolder));
}

std::optional<double> counted(const std::string& counter) {
  return Fixture::current().counted(counter);
}

bool expect_part_within(const std::string& name, std::size_t size, std::size_t start,
                        std::size_t count) {
  if (start <= size && count <= size - start) return true;
  // As signed, since a count that makes no sense is often a negative one.
  fail(fmt::format("{} has {} elements, so it cannot have {} from index {} on", name, size,
                   static_cast<std::int64_t>(count), static_cast<std::int64_t>(start)));
  return false;
}

void fail(const std::string& message) { Fixture::current().fail(message); }

void fail(const std::string& message, Picture picture) {
  Fixture::current().fail(message, std::move(picture));
}

void trace_back(const WrongOutput& output) { Fixture::current().explainer().trace_back(output); }

bool has_own_sizes() { return Fixture::current().explainer().has_own_sizes(); }

int own_size(const std::string& name, int usual, int lowest, int highest) {
  return Fixture::current().explainer().own_size(name, usual, lowest, highest);
}

void show_expected(const std::string& array, const std::vector<double>& values,
                   std::size_t row_length) {
  Fixture::current().explainer().show_expected(array, values, row_length);
}

bool Problem::call_with(const std::string& entry_point, const std::vector<Argument>& arguments,
                        const std::shared_ptr<Storage>& result) const {
  return Fixture::current().call(*this, entry_point, arguments, result);
}

}  // namespace gpulab::suite
