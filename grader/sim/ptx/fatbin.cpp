#include "sim/ptx/fatbin.h"

#include <cstdint>
#include <cstring>
#include <optional>

#include "chip/chip.h"
#include "finding/finding.h"

namespace gpulab::sim {
namespace {

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t entries_size;
};
static_assert(sizeof(FatbinHeader) == kFatbinHeaderBytes);

struct FatbinEntry {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t payload_size;
  std::uint32_t compressed_size;  // 0 if it is not compressed
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::uint32_t architecture;  // 90
};

constexpr std::uint32_t kFatbinMagic = 0xba55ed50;
constexpr std::uint16_t kPtxEntry = 1;
constexpr std::uint16_t kCubinEntry = 2;

Unsupported damaged_fatbin() { return lacking("device code in a form that cannot be read"); }

template <class T>
T front_of(std::string_view bytes) {
  if (bytes.size() < sizeof(T)) throw damaged_fatbin();
  T value;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// The newest entry of a kind that is for no older a chip than `oldest`, and no newer than ours.
std::optional<std::string_view> find_entry(std::string_view fatbin, std::uint16_t kind,
                                           std::uint32_t oldest) {
  const std::size_t size = fatbin_size(fatbin);
  if (size > fatbin.size()) throw damaged_fatbin();

  std::optional<std::string_view> best;
  std::uint32_t best_architecture = oldest;
  std::string_view rest = fatbin.substr(kFatbinHeaderBytes, size - kFatbinHeaderBytes);
  while (!rest.empty()) {
    const auto entry = front_of<FatbinEntry>(rest);
    if (entry.header_size < sizeof entry || entry.header_size > rest.size() ||
        entry.payload_size > rest.size() - entry.header_size) {
      throw damaged_fatbin();
    }
    if (entry.kind == kind && entry.compressed_size == 0 &&
        entry.architecture <= chip().architecture && entry.architecture >= best_architecture) {
      best = rest.substr(entry.header_size, entry.payload_size);
      best_architecture = entry.architecture;
    }
    rest.remove_prefix(entry.header_size + entry.payload_size);
  }
  return best;
}

}  // namespace

std::size_t fatbin_size(std::string_view header) {
  const auto fields = front_of<FatbinHeader>(header);
  if (fields.magic != kFatbinMagic || fields.header_size != kFatbinHeaderBytes) {
    throw damaged_fatbin();
  }
  if (fields.entries_size > kMostFatbinBytes) {
    throw lacking("more than 256 MB of device code in one file");
  }
  return kFatbinHeaderBytes + fields.entries_size;
}

std::string_view fatbin_in(std::string_view object) {
  const FatbinHeader header{kFatbinMagic, 1, kFatbinHeaderBytes};
  const std::size_t start = object.find(std::string_view(reinterpret_cast<const char*>(&header),
                                                         offsetof(FatbinHeader, entries_size)));
  if (start == std::string_view::npos) throw damaged_fatbin();
  return object.substr(start);
}

std::string_view cubin_of(std::string_view fatbin) {
  return find_entry(fatbin, kCubinEntry, chip().architecture).value_or("");
}

std::string_view ptx_of(std::string_view fatbin) {
  const std::optional<std::string_view> best = find_entry(fatbin, kPtxEntry, 0);
  if (!best) {
    throw lacking("device code with no PTX for an " + chip().name +
                  "; leave out -arch, -code and -gencode");
  }
  return best->substr(0, best->find('\0'));
}

}  // namespace gpulab::sim
