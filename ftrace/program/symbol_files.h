// Finds the file that an image was loaded from, and the symbol table in it or in its debug file.
#pragma once

#include <string_view>

#include "ftrace/base/text.h"
#include "ftrace/program/elf_file.h"
#include "ftrace/program/image.h"

namespace ftrace {

class MappedFile {
 public:
  MappedFile() = default;
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  // Replaces what it held. Returns 0 or the error.
  long open(const char* path);
  std::string_view bytes() const { return bytes_; }
  // Differs between files, and between versions of one file.
  uint64_t identity() const { return identity_; }

 private:
  std::string_view bytes_;
  uint64_t identity_ = 0;
};

class SymbolFiles {
 public:
  // `name` is the path that the loader was given.
  SymbolFiles(const Image& image, const char* name, bool is_executable);

  // Absolute, if /proc is there to tell.
  std::string_view path() const { return path_.view(); }
  // It is the same whenever this build is loaded from this path. 0 if that cannot be told.
  uint64_t identity() const;
  bool imports(std::string_view symbol) const;
  // Opens the module's own file. On failure, appends to `problem` what completes "the file ...".
  int open_own(Text& problem);

  // On failure, appends to `problem` what completes "the file ...", and gives the symbols that
  // the loaded image exports.
  bool read_symbols(SymbolTable& table, Text& problem);

 private:
  bool try_own(const char* path);
  bool try_mappings();
  void describe_absence(Text& problem) const;
  bool find_debug_file(SymbolTable& table);
  bool try_debug(Text& path, const DebugLink* link, SymbolTable& table);

  const Image& image_;
  Path path_;
  Path opened_as_;
  MappedFile own_;
  MappedFile debug_;
  bool found_ = false;
  bool is_deleted_ = false;
  long error_ = 0;
};

}  // namespace ftrace
