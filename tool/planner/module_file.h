// A module's file, and the names of its functions wherever those are.
#pragma once

#include <sys/stat.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tool/planner/elf_module.h"
#include "tool/system/descriptor.h"

struct Dwfl;
struct Dwfl_Module;

namespace ftrace::planner {

// Whether the user has named a debuginfod server.
bool may_ask_debuginfod();

class ModuleFile {
 public:
  enum class Names {
    kOwn,       // Its symbol table.
    kOther,     // A debug file's, which may have come from debuginfod, or its MiniDebugInfo.
    kExported,  // Only .dynsym.
  };

  // These throw if the file cannot be read. A debug file is looked for beside `path`.
  explicit ModuleFile(const std::string& path);
  ModuleFile(system::Descriptor file, std::string path);
  ModuleFile(const ModuleFile&) = delete;
  ModuleFile& operator=(const ModuleFile&) = delete;
  ~ModuleFile();

  const struct stat& status() const { return status_; }
  std::string_view bytes() const { return bytes_; }

  // Call it once. The symbols last as long as this does.
  Names read_symbols(const ElfModule& module, std::vector<Symbol>& symbols);
  // Whether read_symbols() has found a full symbol table, in the module or in a debug file.
  bool has_symbol_table() const { return has_symbol_table_; }
  // What libdwfl has made of the file, after read_symbols(). It may be null.
  Dwfl_Module* debug_module() const { return debug_module_; }

 private:
  system::Descriptor file_;
  std::string path_;
  struct stat status_ = {};
  std::string_view bytes_;
  bool has_symbol_table_ = false;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* debug_module_ = nullptr;
};

}  // namespace ftrace::planner
