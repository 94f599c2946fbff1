#include "sim/model/cubin.h"

#include <dwarf.h>
#include <gelf.h>

#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

namespace gpulab::sim::model {
namespace {

constexpr std::uint64_t kWordBytes = 16;

// Reading past the end throws std::out_of_range.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, std::uint64_t position) : bytes_(bytes), position_(position) {}

  template <class T = std::uint8_t>
  T take() {
    T value{};
    if (bytes_.copy(reinterpret_cast<char*>(&value), sizeof value, position_) != sizeof value) {
      throw std::out_of_range("cut short");
    }
    position_ += sizeof value;
    return value;
  }

  // LEB128. A negative number wraps round.
  std::uint64_t take_number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
      const std::uint64_t byte = take();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return is_signed && byte >= 0x40 ? value - (0x80ULL << shift) : value;
    }
    throw std::out_of_range("too long a number");
  }

  std::uint64_t position() const { return position_; }

 private:
  std::string_view bytes_;
  std::uint64_t position_;
};

// What libelf could not read ends the search, as reading past the end does.
template <class T>
T& found(T* part) {
  if (part == nullptr) throw std::out_of_range("not in the file");
  return *part;
}

std::string_view contents(Elf_Scn* section) {
  const Elf_Data& data = found(elf_rawdata(section, nullptr));
  return {&found(static_cast<const char*>(data.d_buf)), data.d_size};
}

class ElfFile {
 public:
  explicit ElfFile(std::string_view file) {
    [[maybe_unused]] static const unsigned kVersion = elf_version(EV_CURRENT);
    elf_.reset(elf_memory(const_cast<char*>(file.data()), file.size()));  // which only reads it
    symbols_ = elf_getdata(section(".symtab"), nullptr);
  }

  Elf_Scn* section(std::string_view name) const {
    std::size_t names = 0;
    elf_getshdrstrndx(elf_.get(), &names);
    return first_section([&](const GElf_Shdr& header) {
      return &found(elf_strptr(elf_.get(), names, header.sh_name)) == name;
    });
  }

  GElf_Sym symbol(std::uint64_t index) const {
    GElf_Sym symbol;
    return found(gelf_getsym(symbols_, static_cast<int>(index), &symbol));
  }

  // The places in section `from` that hold an address in section `to`, each with what to add.
  std::map<std::uint64_t, std::uint64_t> references(Elf_Scn* from, Elf_Scn* to) const {
    const auto relocates_it = [&](const GElf_Shdr& header) {
      return (header.sh_type == SHT_REL || header.sh_type == SHT_RELA) &&
             header.sh_info == elf_ndxscn(from);
    };
    Elf_Data* table = elf_getdata(first_section(relocates_it), nullptr);
    std::map<std::uint64_t, std::uint64_t> places;
    for (int i = 0;; ++i) {
      GElf_Rela entry;
      if (GElf_Rel plain; gelf_getrel(table, i, &plain) != nullptr) {
        entry = {plain.r_offset, plain.r_info, 0};
      } else if (gelf_getrela(table, i, &entry) == nullptr) {
        return places;
      }
      const GElf_Sym target = symbol(GELF_R_SYM(entry.r_info));
      if (target.st_shndx == elf_ndxscn(to))
        places[entry.r_offset] = target.st_value + entry.r_addend;
    }
  }

 private:
  template <class Test>
  Elf_Scn* first_section(Test is_wanted) const {
    Elf_Scn* section = nullptr;
    GElf_Shdr header;
    do {
      section = elf_nextscn(elf_.get(), section);
    } while (!is_wanted(found(gelf_getshdr(section, &header))));
    return section;
  }

  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  Elf_Data* symbols_ = nullptr;
};

// The start of a line table of DWARF 2.
struct [[gnu::packed]] LineHeader {
  std::uint32_t length;
  std::uint16_t version;
  std::uint32_t header_length;
  std::uint8_t address_step;
  std::uint8_t starts_statement;
  std::int8_t line_base;
  std::uint8_t line_range;
  std::uint8_t first_special;
};

// Runs one sequence of a line program, from the operand of its DW_LNE_set_address.
void apply_sequence(std::string_view table, std::uint64_t start, std::uint64_t base,
                    std::vector<MachineWord>& words) {
  const auto header = ByteReader(table, 0).take<LineHeader>();
  const unsigned range = std::max<unsigned>(header.line_range, 1);
  ByteReader program(table, start);
  std::uint64_t address = base + program.take<std::uint64_t>();
  std::uint32_t line = 1;
  const auto add_row = [&] {
    if (address / kWordBytes < words.size()) words[address / kWordBytes].ptx_line = line;
  };
  for (unsigned opcode = program.take(); opcode != 0; opcode = program.take()) {
    if (opcode >= header.first_special) {
      address += (opcode - header.first_special) / range * header.address_step;
      line += header.line_base + (opcode - header.first_special) % range;
      add_row();
    } else if (opcode == DW_LNS_copy) {
      add_row();
    } else if (opcode == DW_LNS_advance_pc) {
      address += program.take_number() * header.address_step;
    } else if (opcode == DW_LNS_advance_line) {
      line += program.take_number(true);
    } else if (opcode == DW_LNS_set_file || opcode == DW_LNS_set_column) {
      program.take_number();
    } else {
      throw std::out_of_range("an operation that ptxas does not use");
    }
  }
}

}  // namespace

std::vector<MachineWord> read_kernel(std::string_view cubin, std::string_view mangled_name) try {
  const ElfFile file(cubin);
  Elf_Scn* text = file.section(".text." + std::string(mangled_name));
  std::vector<MachineWord> words(contents(text).size() / kWordBytes);
  ByteReader code(contents(text), 0);
  for (MachineWord& word : words) word = {code.take<std::uint64_t>(), code.take<std::uint64_t>()};

  // libdw reads only .debug_line, whose lines are the source's. This table's are the PTX's.
  Elf_Scn* lines = file.section(".nv_debug_line_sass");
  const auto sequences = file.references(lines, text);
  if (sequences.empty()) return {};
  for (const auto& [start, base] : sequences) {
    apply_sequence(contents(lines), start, base, words);
  }
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i].ptx_line == 0) words[i].ptx_line = words[i - 1].ptx_line;
  }
  return words;
} catch (const std::out_of_range&) {
  return {};
}

unsigned registers_of(std::string_view cubin, std::string_view mangled_name) try {
  // .nv.info is a list of attributes. One of this form has `size` more bytes.
  struct Attribute {
    std::uint8_t form, kind;
    std::uint16_t size;
  };
  constexpr std::uint8_t kLongForm = 4;
  constexpr std::uint8_t kRegisterCount = 0x2f;  // a function's symbol, then the count
  const ElfFile file(cubin);
  Elf_Scn* text = file.section(".text." + std::string(mangled_name));
  const std::string_view attributes = contents(file.section(".nv.info"));
  for (std::uint64_t at = 0;;) {
    ByteReader reader(attributes, at);
    const auto attribute = reader.take<Attribute>();
    at = reader.position() + (attribute.form == kLongForm ? attribute.size : 0);
    if (attribute.form != kLongForm || attribute.kind != kRegisterCount) continue;
    const GElf_Sym function = file.symbol(reader.take<std::uint32_t>());
    if (function.st_shndx == elf_ndxscn(text)) return reader.take<std::uint32_t>();
  }
} catch (const std::out_of_range&) {
  return 0;
}

}  // namespace gpulab::sim::model
