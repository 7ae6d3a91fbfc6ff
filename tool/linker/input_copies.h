// Temporary copies of the linker's inputs, with their tables renamed (table_names.h).
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tool/linker/table_names.h"
#include "tool/system/programs.h"

namespace ftrace::linker {

class InputCopies {
 public:
  InputCopies();
  InputCopies(const InputCopies&) = delete;
  InputCopies& operator=(const InputCopies&) = delete;
  ~InputCopies();

  // The linker's arguments, with a copy in place of each object or archive that has tables.
  system::Words substitute(const system::Words& arguments);

  // For what the linker has written about its inputs.
  std::string with_original_names(std::string_view text) const;

  // The path of a response file. A list of dependencies will have `stand_in` in its place.
  std::string write_arguments(const system::Words& arguments, const std::string& stand_in);

 private:
  std::string write(const std::filesystem::path& name, std::string_view contents);
  // It is empty if the file needs no copy.
  const std::string& copy_of(const std::string& path);
  std::optional<std::string> rename_in_archive(std::string_view archive,
                                               const std::filesystem::path& path);

  std::filesystem::path folder_;
  size_t files_ = 0;
  std::map<std::string, std::string> copies_;  // by the original's path
  TableRenamer renamer_;
};

}  // namespace ftrace::linker
