// The memory that the loader has mapped for one executable or library.
#pragma once

#include <elf.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace ftrace {

class Segments {
 public:
  Segments() = default;
  explicit Segments(const Elf64_Ehdr* header);
  Segments(uintptr_t bias, std::span<const Elf64_Phdr> segments)
      : bias_(bias), segments_(segments) {}

  // What loading added to the addresses in the file.
  uintptr_t bias() const { return bias_; }
  std::span<const Elf64_Phdr> segments() const { return segments_; }
  uintptr_t start() const;
  uintptr_t end() const;

  // The bytes from `address` to the end of the loaded segment that holds it and has these PF_
  // flags, or none.
  std::string_view bytes_from(uintptr_t address, uint32_t flags) const;
  std::string_view code_from(uintptr_t address) const { return bytes_from(address, PF_R | PF_X); }

 protected:
  uintptr_t bias_ = 0;
  std::span<const Elf64_Phdr> segments_;
};

}  // namespace ftrace
