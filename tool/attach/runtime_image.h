// libftrace.so, as it is to lie in another process's memory. The tool does the loader's work,
// because a thread may be stopped anywhere: dlopen takes locks, allocates, and needs to see the
// file.
#pragma once

#include <elf.h>

#include <filesystem>
#include <string>
#include <vector>

#include "tool/attach/link_map.h"

namespace ftrace::attach {

class RuntimeImage {
 public:
  // Throws if the file is missing or damaged.
  explicit RuntimeImage(const std::filesystem::path& path);

  // Each is a whole number of pages. The code and the constants come first, and then the data.
  uint64_t bytes() const { return bytes_; }
  uint64_t code_bytes() const { return code_bytes_; }

  // The start of the image, relocated for `address`. The rest is zeros. Throws Unfit.
  std::string relocated(uint64_t address, const LinkMap& process) const;
  // From the start of the image.
  uint64_t offset_of(std::string_view exported) const;

 private:
  template <class T>
  T at(uint64_t offset) const;
  uint64_t dynamic(int64_t tag) const;
  const char* name_of(const Elf64_Sym& symbol) const;
  uint64_t bind(const Elf64_Sym& symbol, uint64_t address, const LinkMap& process) const;
  uint64_t thread_offset(uint64_t variable, const LinkMap& process) const;
  [[noreturn]] void refuse(std::string_view why) const;

  std::filesystem::path path_;
  std::string contents_;  // By address.
  uint64_t bytes_ = 0;
  uint64_t code_bytes_ = 0;
  Elf64_Phdr dynamic_ = {};
  Elf64_Phdr thread_variables_ = {};
};

}  // namespace ftrace::attach
