// The executables and libraries of another process. They are read from its memory and from no file,
// so a stripped, deleted or replaced binary makes no difference.
#pragma once

#include <elf.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tool/attach/target.h"

namespace ftrace::attach {

class LoadedModule {
 public:
  struct Symbol {
    uint64_t address;
    unsigned char type;  // such as STT_FUNC
  };

  // Those whose segments are all in place, by address.
  static std::vector<LoadedModule> all(const Mappings& mappings, const Memory& memory);

  uint64_t header() const { return header_; }
  const std::string& path() const { return path_; }
  // With the addresses that they have in the process.
  const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  const Elf64_Phdr* segment(uint32_t type) const;

  // The address of the descriptor of its first such note.
  std::optional<uint64_t> note(std::string_view owner, uint32_t type) const;
  // What it exports under this name, in the default version.
  std::optional<Symbol> symbol(std::string_view name) const;
  // Whether it imports or exports this, or perhaps a name that ends with it.
  bool names_symbol(std::string_view name) const;
  // Whether its constants or its code have these bytes.
  bool holds_text(std::string_view text) const;

  // The loader has yet to write-protect it, which is the last step of relocating.
  bool is_being_relocated(const Mappings& mappings) const;

 private:
  LoadedModule(const Memory& memory, const Mapping& first)
      : memory_(&memory), header_(first.start), path_(first.path) {}
  bool read_segments(const Mappings& mappings);
  uint64_t table(int64_t tag) const;
  bool holds(uint64_t address, uint64_t bytes, std::string_view text) const;
  std::optional<Symbol> symbol_if_named(uint32_t index, std::string_view name) const;

  const Memory* memory_;
  uint64_t header_;
  uint64_t bias_ = 0;
  std::string path_;
  std::vector<Elf64_Phdr> segments_;
  std::map<int64_t, uint64_t> dynamic_;
};

}  // namespace ftrace::attach
