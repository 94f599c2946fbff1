// Takes over programs and libraries that were linked with NVIDIA's static runtime, as nvcc does by
// default. The dynamic linker cannot redirect calls within one file, so the start of each of that
// runtime's functions is overwritten, in memory, with a jump to ours. The file's symbol table says
// where they are.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

#include "common/runtime/connection.h"
#include "common/runtime/nvidia_libraries.h"

namespace gpulab::runtime {
namespace {

#if defined(__x86_64__)
struct [[gnu::packed]] Jump {
  std::array<std::uint8_t, 6> code{0xff, 0x25, 0, 0, 0, 0};  // jmp *0(%rip)
  Word target = 0;
};
#else
struct Jump {
  std::array<std::uint32_t, 2> code{0x58000050, 0xd61f0200};  // ldr x16, .+8; br x16
  Word target = 0;
};
#endif

// An ELF file, mapped for reading. What lies outside the file reads as empty.
class Image {
 public:
  explicit Image(const char* path) {
    const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    const long size = syscall(SYS_lseek, file, 0, SEEK_END);
    void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, static_cast<int>(file), 0);
    syscall(SYS_close, file);
    if (bytes == MAP_FAILED) return;
    bytes_ = {static_cast<char*>(bytes), static_cast<std::size_t>(size)};
    for (const Elf64_Ehdr& header : array_at<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr))) {
      sections_ = array_at<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
      section_names_ = header.e_shstrndx;
    }
  }
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() {
    if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
  }

  bool has_section(std::string_view name) const {
    for (const Elf64_Shdr& section : sections_) {
      if (text_at(section_names_, section.sh_name) == name) return true;
    }
    return false;
  }

  // Calls visit(name, symbol) for those that may be CUDA's, in the table of this type.
  template <class Visit>
  void for_cuda_symbols(Elf64_Word type, Visit visit) const {
    for (const Elf64_Shdr& table : sections_) {
      if (table.sh_type != type) continue;
      for (const Elf64_Sym& symbol : array_at<Elf64_Sym>(table.sh_offset, table.sh_size)) {
        const char* name = text_at(table.sh_link, symbol.st_name);
        if (std::strncmp(name, "cu", 2) == 0 || std::strncmp(name, "__cuda", 6) == 0) {
          visit(name, symbol);
        }
      }
    }
  }

 private:
  template <class T>
  std::span<const T> array_at(Word offset, Word size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) return {};
    return {reinterpret_cast<const T*>(bytes_.data() + offset), size / sizeof(T)};
  }

  const char* text_at(std::size_t section, Word offset) const {
    if (section >= sections_.size()) return "";
    const auto text = array_at<char>(sections_[section].sh_offset, sections_[section].sh_size);
    return offset < text.size() && text.back() == '\0' ? &text[offset] : "";
  }

  std::span<char> bytes_;
  std::span<const Elf64_Shdr> sections_;
  std::size_t section_names_ = 0;
};

bool redirect(Word function, const void* target) {
  const Word page = function & -static_cast<Word>(getpagesize());
  const Word size = function + sizeof(Jump) - page;
  if (mprotect(pointer(page), size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return false;
  const Jump jump{.target = word(target)};
  std::memcpy(pointer(function), &jump, sizeof jump);
  __builtin___clear_cache(pointer<char>(function), pointer<char>(function + sizeof jump));
  return mprotect(pointer(page), size, PROT_READ | PROT_EXEC) == 0;
}

void take_over(const char* path, Word bias) {
  constexpr std::string_view kTelltale = "__cudaRegisterFatBinary";
  const Image image(path);
  bool is_static = false;
  bool is_shared = false;
  image.for_cuda_symbols(SHT_DYNSYM, [&](const char* name, const Elf64_Sym& /*symbol*/) {
    is_shared = is_shared || name == kTelltale;
  });
  // We stand in front of NVIDIA's libraries, so their own copies of the runtime are never called.
  if (is_shared || wire::library_in_file(path) != nullptr) return;
  image.for_cuda_symbols(SHT_SYMTAB, [&](const char* name, const Elf64_Sym& /*symbol*/) {
    is_static = is_static || name == kTelltale;
  });

  bool is_reached = is_static || !image.has_section(".nvFatBinSegment");
  if (is_static) {
    Dl_info own{};
    dladdr(pointer(word(&take_over)), &own);
    image.for_cuda_symbols(SHT_SYMTAB, [&](const char* name, const Elf64_Sym& symbol) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size < sizeof(Jump)) return;
      const void* ours = dlsym(RTLD_DEFAULT, name);
      Dl_info home{};
      if (ours == nullptr || dladdr(ours, &home) == 0 || home.dli_fbase != own.dli_fbase) return;
      is_reached = redirect(bias + symbol.st_value, ours) && is_reached;
    });
    dlerror();
  }
  if (!is_reached) call("gpulabOutOfReach", {word(path), std::strlen(path)});
}

}  // namespace

// The start-up code of each executable and library calls this profiler's hook, if anything defines
// it, just before its constructors: those register the device code.
extern "C" void __gmon_start__() {  // NOLINT(bugprone-reserved-identifier, readability-*)
  Dl_info file{};
  link_map* loaded = nullptr;
  if (std::getenv(wire::kDescriptorVariable) != nullptr &&
      dladdr1(__builtin_return_address(0), &file, reinterpret_cast<void**>(&loaded),
              RTLD_DL_LINKMAP) != 0) {
    take_over(path_of(loaded->l_name), loaded->l_addr);
  }
}

}  // namespace gpulab::runtime
