#include "test/driver/linked_sleds.h"

#include <elf.h>

#include <span>
#include <stdexcept>

#include "ftrace/abi/sled_table.h"
#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

class Program {
 public:
  explicit Program(const std::string& path) : bytes_(read_file(path)) {}

  template <typename T>
  std::span<const T> contents(const Elf64_Shdr& section) const {
    return array<T>(section.sh_offset, section.sh_size / sizeof(T));
  }

  const Elf64_Shdr& section(std::string_view name) const {
    for (const Elf64_Shdr& section : sections()) {
      if (string(header().e_shstrndx, section.sh_name) == name) return section;
    }
    throw std::runtime_error("no section " + std::string(name));
  }

  struct Place {
    std::string function;
    std::string_view before;  // the function's code up to the address
    std::string_view after;
  };

  Place locate(uint64_t address) const {
    const Elf64_Shdr& symbols = section(".symtab");
    for (const Elf64_Sym& symbol : contents<Elf64_Sym>(symbols)) {
      const uint64_t offset = address - symbol.st_value;
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || offset >= symbol.st_size) continue;
      const Elf64_Shdr& text = sections()[symbol.st_shndx];
      const std::string_view code = std::string_view(bytes_).substr(
          text.sh_offset + symbol.st_value - text.sh_addr, symbol.st_size);
      return {string(symbols.sh_link, symbol.st_name), code.substr(0, offset), code.substr(offset)};
    }
    throw std::runtime_error("a sled lies in no function");
  }

 private:
  template <typename T>
  std::span<const T> array(size_t offset, size_t count) const {
    return {reinterpret_cast<const T*>(&bytes_.at(offset)), count};
  }
  const Elf64_Ehdr& header() const { return array<Elf64_Ehdr>(0, 1).front(); }
  std::span<const Elf64_Shdr> sections() const {
    return array<Elf64_Shdr>(header().e_shoff, header().e_shnum);
  }
  std::string string(size_t table, size_t offset) const {
    return &bytes_.at(sections()[table].sh_offset + offset);
  }

  std::string bytes_;
};

}  // namespace

std::map<std::string, std::string> linked_sleds(const std::string& path) {
  constexpr std::string_view kNop("\x0f\x1f\x44\x00\x00", 5);
  constexpr std::string_view kSite("\x0f\x1f\x44\x00\x10", 5);
  constexpr std::string_view kEndbr = "\xf3\x0f\x1e\xfa";
  const Program program(path);
  const Elf64_Shdr& table = program.section(kSledSection);
  std::map<std::string, std::string> sleds;
  std::string current;
  uint64_t address = table.sh_addr;
  for (const SledRecord& record : program.contents<SledRecord>(table)) {
    const auto [function, before, after] = program.locate(address + record.offset);
    address += sizeof record;
    bool is_right = function == current || function == current + ".cold";
    if (record.kind == SledKind::kEntry) {
      is_right = (before.empty() || before == kEndbr) && !sleds.contains(function);
      current = function;
    }
    const bool is_site = record.kind == SledKind::kReturnSite;
    if (!is_right || !after.starts_with(is_site ? kSite : kNop))
      throw std::runtime_error("bad sled in " + function);
    if (!is_site) sleds[current] += std::string_view("?ERTBL").at(static_cast<size_t>(record.kind));
  }
  return sleds;
}

}  // namespace ftrace::test
