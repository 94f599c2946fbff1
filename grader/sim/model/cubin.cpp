#include "sim/model/cubin.h"

#include <dwarf.h>
#include <elf.h>

#include <algorithm>
#include <cstring>
#include <map>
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
    T value;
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

class ElfFile {
 public:
  explicit ElfFile(std::string_view file) : file_(file) {
    const auto header = ByteReader(file, 0).take<Elf64_Ehdr>();
    ByteReader table(file, header.e_shoff);
    for (unsigned i = 0; i < header.e_shnum; ++i) sections_.push_back(table.take<Elf64_Shdr>());
    names_ = contents(header.e_shstrndx);
  }

  std::size_t find(const std::string& name) const {
    for (std::size_t i = 0; i < sections_.size(); ++i) {
      if (names_.substr(sections_[i].sh_name).starts_with({name.c_str(), name.size() + 1}))
        return i;
    }
    throw std::out_of_range("no section " + name);
  }

  std::string_view contents(std::size_t section) const {
    return file_.substr(sections_.at(section).sh_offset, sections_.at(section).sh_size);
  }

  // The places in section `from` that hold an address in section `to`, each with what to add.
  std::map<std::uint64_t, std::uint64_t> references(std::size_t from, std::size_t to) const {
    std::map<std::uint64_t, std::uint64_t> places;
    for (std::size_t i = 0; i < sections_.size(); ++i) {
      const Elf64_Shdr& table = sections_[i];
      if ((table.sh_type != SHT_REL && table.sh_type != SHT_RELA) || table.sh_info != from)
        continue;
      for (ByteReader entries(contents(i), 0); entries.position() < table.sh_size;) {
        const auto entry = entries.take<Elf64_Rel>();
        const auto addend = table.sh_type == SHT_RELA ? entries.take<std::uint64_t>() : 0;
        const auto symbol =
            ByteReader(contents(table.sh_link), ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym))
                .take<Elf64_Sym>();
        if (symbol.st_shndx == to) places[entry.r_offset] = symbol.st_value + addend;
      }
      break;
    }
    return places;
  }

 private:
  std::string_view file_;
  std::vector<Elf64_Shdr> sections_;
  std::string_view names_;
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
  const std::size_t text = file.find(".text." + std::string(mangled_name));
  std::vector<MachineWord> words(file.contents(text).size() / kWordBytes);
  ByteReader code(file.contents(text), 0);
  for (MachineWord& word : words) word = {code.take<std::uint64_t>(), code.take<std::uint64_t>()};

  // libdw reads only .debug_line, whose lines are the source's. This table's are the PTX's.
  const std::size_t lines = file.find(".nv_debug_line_sass");
  const auto sequences = file.references(lines, text);
  if (sequences.empty()) return {};
  for (const auto& [start, base] : sequences) {
    apply_sequence(file.contents(lines), start, base, words);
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
  const std::size_t text = file.find(".text." + std::string(mangled_name));
  const std::string_view symbols = file.contents(file.find(".symtab"));
  const std::string_view attributes = file.contents(file.find(".nv.info"));
  for (std::uint64_t at = 0;;) {
    ByteReader reader(attributes, at);
    const auto attribute = reader.take<Attribute>();
    at = reader.position() + (attribute.form == kLongForm ? attribute.size : 0);
    if (attribute.form != kLongForm || attribute.kind != kRegisterCount) continue;
    ByteReader symbol(symbols, reader.take<std::uint32_t>() * sizeof(Elf64_Sym));
    if (symbol.take<Elf64_Sym>().st_shndx == text) return reader.take<std::uint32_t>();
  }
} catch (const std::out_of_range&) {
  return 0;
}

}  // namespace gpulab::sim::model
