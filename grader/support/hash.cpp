#include "support/hash.h"

#include <sodium.h>

#include <array>
#include <span>
#include <vector>

#include "support/errors.h"
#include "support/files.h"

namespace gpulab {
namespace {

constexpr std::size_t kDigestBytes = 16;

void start_sodium() {
  static const bool started = sodium_init() >= 0;
  if (!started) throw Failure("cannot start libsodium");
}

std::string to_hex(std::span<const unsigned char> bytes) {
  std::string digits(2 * bytes.size(), '\0');
  sodium_bin2hex(digits.data(), digits.size() + 1, bytes.data(), bytes.size());
  return digits;
}

}  // namespace

struct Hasher::State {
  crypto_generichash_state blake;
};

Hasher::Hasher() : state_(std::make_unique<State>()) {
  start_sodium();
  crypto_generichash_init(&state_->blake, nullptr, 0, kDigestBytes);
}

Hasher::~Hasher() = default;

Hasher& Hasher::add(std::string_view part) {
  const std::string length = std::to_string(part.size()) + ':';
  for (const std::string_view bytes : {std::string_view(length), part}) {
    crypto_generichash_update(&state_->blake, reinterpret_cast<const unsigned char*>(bytes.data()),
                              bytes.size());
  }
  return *this;
}

Hasher& Hasher::add_folder(const std::filesystem::path& folder) {
  for (const auto& file : list_files(folder)) add(file.native()).add(read_file(folder / file));
  return *this;
}

std::string Hasher::hex() const {
  State copy = *state_;
  std::array<unsigned char, kDigestBytes> digest{};
  crypto_generichash_final(&copy.blake, digest.data(), digest.size());
  return to_hex(digest);
}

std::string hash_hex(std::string_view bytes) { return Hasher().add(bytes).hex(); }

std::string random_hex(std::size_t bytes) {
  start_sodium();
  std::vector<unsigned char> random(bytes);
  randombytes_buf(random.data(), random.size());
  return to_hex(random);
}

std::uint64_t derive_seed(std::string_view secret, std::string_view purpose) {
  return std::stoull(Hasher().add(secret).add(purpose).hex().substr(0, 16), nullptr, 16);
}

}  // namespace gpulab
