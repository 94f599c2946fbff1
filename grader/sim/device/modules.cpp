#include "sim/device/modules.h"

#include <algorithm>

#include "chip/chip.h"
#include "sim/device/footprint.h"
#include "sim/device/wording.h"
#include "sim/ptx/fatbin.h"
#include "sim/ptx/parser.h"
#include "support/hash.h"
#include "support/text.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostSymbols = 100'000;
constexpr std::size_t kLongestSymbol = 100'000;

// What nvcc hands to __cudaRegisterFatBinary.
struct FatbinWrapper {
  std::uint32_t magic = 0;
  std::uint32_t version = 0;
  Address fatbin = 0;
};
constexpr std::uint32_t kWrapperMagic = 0x466243b1;

unsigned element_bytes_of(std::string type) {
  static const std::map<std::string_view, unsigned> sizes = {
      {"bool*", 1}, {"char*", 1},  {"short*", 2}, {"__half*", 2},    {"__nv_bfloat16*", 2},
      {"int*", 4},  {"float*", 4}, {"long*", 8},  {"long long*", 8}, {"double*", 8}};
  for (const char* word : {" const", " volatile", " restrict", "unsigned ", "signed "}) {
    type = replace_all(type, word, "");
  }
  const auto found = sizes.find(type);
  return found != sizes.end() ? found->second : 0;
}

}  // namespace

void Modules::add(Address handle, const Symbol& symbol) {
  if (entries_.size() >= kMostSymbols || symbol.name_length > kLongestSymbol) {
    throw lacking("more than 100,000 kernels and variables, or a name as long");
  }
  entries_.try_emplace(handle, Entry{symbol});
}

RegisteredKernel* Modules::kernel(Address handle) {
  const auto found = entries_.find(handle);
  if (found == entries_.end() || found->second.symbol.kind != Kind::kernel) return nullptr;
  const Symbol& symbol = found->second.symbol;
  RegisteredKernel& entry = found->second.kernel;
  if (entry.kernel == nullptr) {
    const std::string name = fetch(symbol.name, symbol.name_length);
    entry.kernel = load(symbol.module).kernel(name);
    if (entry.kernel == nullptr) return nullptr;
    if (const auto known = options_.resources.find(name); known != options_.resources.end()) {
      entry.resources = known->second;
    }
    entry.cubin = cubins_[symbol.module];
    for (const std::string& type : ir::parameter_types(name)) {
      entry.element_bytes.push_back(element_bytes_of(type));
    }
    entry.may_poll = may_poll(*entry.kernel);
    entry.element_bytes.resize(entry.kernel->parameters.size());
    entry.dynamic_shared_limit =
        chip().block_shared_bytes -
        std::min(chip().block_shared_bytes, entry.kernel->static_shared_bytes);
  }
  return &entry;
}

Allocation* Modules::variable(Address handle) {
  const auto found = entries_.find(handle);
  if (found == entries_.end() || found->second.symbol.kind != Kind::variable) return nullptr;
  return variable_of(found->second);
}

std::vector<std::pair<Address, Allocation*>> Modules::managed_variables(Address module) {
  std::vector<std::pair<Address, Allocation*>> found;
  for (auto& [handle, entry] : entries_) {
    if (entry.symbol.kind != Kind::managed_variable || entry.symbol.module != module) continue;
    if (Allocation* variable = variable_of(entry)) found.emplace_back(handle, variable);
  }
  return found;
}

Allocation* Modules::variable_of(Entry& entry) {
  if (entry.variable == nullptr) {
    const std::string name = fetch(entry.symbol.name, entry.symbol.name_length);
    entry.variable = load(entry.symbol.module).variable(name);
  }
  return entry.variable;
}

void Modules::read_ahead() {
  constexpr std::size_t kMostBytes = std::size_t{1} << 20;
  if (std::exchange(has_read_ahead_, true) || entries_.empty()) return;
  const Address module = entries_.begin()->second.symbol.module;
  if (modules_.contains(module)) return;
  if (const auto place = find_fatbin(module); place && place->second <= kMostBytes) {
    fetch_module(module, std::launch::async | std::launch::deferred);
  }
}

std::optional<std::pair<Address, std::size_t>> Modules::find_fatbin(Address module) {
  FatbinWrapper wrapper;
  peer_.read(module, std::as_writable_bytes(std::span(&wrapper, 1)));
  if (wrapper.magic != kWrapperMagic || wrapper.version != 1) return std::nullopt;
  return std::pair(wrapper.fatbin, fatbin_size(fetch(wrapper.fatbin, kFatbinHeaderBytes)));
}

Modules::Fetched& Modules::fetch_module(Address module, std::launch parsing) {
  Fetched& fetched = fetched_[module];
  if (fetched.code.valid()) return fetched;
  const auto place = find_fatbin(module);
  if (!place) throw lacking("separately compiled device code (-rdc or -dc)");
  loaded_bytes_ += place->second;
  if (loaded_bytes_ > kMostFatbinBytes) throw lacking("more than 256 MB of device code");
  fetched.fatbin = fetch(place->first, place->second);
  fetched.code = std::async(parsing, [&] { return ptx::parse(ptx_of(fetched.fatbin)); });
  return fetched;
}

Module& Modules::load(Address module) {
  std::unique_ptr<Module>& loaded = modules_[module];
  if (loaded) return *loaded;

  ir::Module code = fetch_module(module, std::launch::deferred).code.get();
  const std::string fatbin = std::move(fetched_.extract(module).mapped().fatbin);
  const auto& trusted = options_.trusted_fatbins;
  if (!trusted || trusted->contains(hash_hex(fatbin))) cubins_[module] = cubin_of(fatbin);
  if (options_.edit_code) options_.edit_code(code);
  loaded = std::make_unique<Module>(std::move(code), memory_, options_.nan_literals_are_unset);
  return *loaded;
}

std::string Modules::fetch(Address from, std::size_t size) {
  std::string bytes(size, '\0');
  peer_.read(from, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

}  // namespace gpulab::sim
