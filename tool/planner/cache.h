// The folder in which plans are kept:
//
//   plans/HASH   by all that the plan was made from, so that copies of a module share one
//   files/KEY    a link to it, by the module's file, which the runtime finds with no help
//   values/KEY   a value plan (ftrace/abi/value_plan.h), by the module's file and the request
//
// A cache that cannot be written only costs time, so nothing here fails.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "tool/planner/elf_module.h"
#include "tool/system/descriptor.h"

namespace ftrace::planner {

class Cache {
 public:
  // Past this size, the plans that were used longest ago are removed.
  static constexpr uint64_t kMaxBytes = 1 << 30;

  // $XDG_CACHE_HOME/ftrace or $HOME/.cache/ftrace, or empty if neither is set.
  static std::filesystem::path default_folder();
  static std::string hash_of(const ElfModule& module, std::span<const Symbol> symbols);

  // With an empty path, it keeps nothing.
  explicit Cache(const std::filesystem::path& folder, uint64_t max_bytes = kMaxBytes);

  // Nothing if the plan is missing or damaged, or if another user could have written it.
  std::optional<std::string> find(const std::string& hash) const;
  // Waits for a while if another process is making this plan. Others then wait for the result.
  [[nodiscard]] system::Descriptor take_turn(const std::string& hash) const;
  void add(const std::string& hash, std::string_view plan) const;
  void add_file(uint64_t key, const std::string& hash) const;
  void add_values(uint64_t key, std::string_view plan) const;

 private:
  void write(const std::filesystem::path& path, std::string_view plan) const;
  void trim() const;

  std::filesystem::path folder_;
  uint64_t max_bytes_;
};

}  // namespace ftrace::planner
