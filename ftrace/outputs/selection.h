// Applies a trace's filters by name to functions, and knows which globs have matched nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ftrace/base/memory.h"
#include "ftrace/base/text.h"
#include "ftrace/format/filter_rule.h"
#include "ftrace/outputs/options.h"
#include "ftrace/program/function.h"

namespace ftrace {

class Selection {
 public:
  // `options` must outlive its use. False if there is no memory.
  bool reset(const Options& options);
  void free_memory() { arena_.free_all(); }

  NameVerdict judge(const Function& function);
  // Whether a module is traced in full. Globs are matched against its path and the name that it was
  // loaded by. `is_usual` is the answer if there is no --ftrace-module.
  bool wants_module(std::string_view path, std::string_view name, bool is_usual);
  bool wants_library_call(const Function& function, std::string_view exported_name);

  // The least duration that --ftrace-slow asks of this function, if it is watched.
  std::optional<uint64_t> slow_threshold(const Function& function);

  // A bit for each of Options::value_flags() that names the function.
  uint64_t value_flags(const Function& function);

  // Describes a glob that has matched nothing, each only once. False if none is left.
  bool next_unmatched(Text& warning);

  // If it has room, reset() keeps here which globs have matched, for several processes to share.
  static inline constinit std::span<bool> shared_matches = {};

 private:
  enum Role : uint8_t {
    kOnly,
    kSkip,
    kUnder,
    kSlow,
    kModule,
    kLibraryCall,
    kArgs,
    kValue,
    kIf,
    kRoles
  };

  struct Glob {
    std::string_view text;
    uint64_t number;  // For kSlow its threshold in nanoseconds, and from kArgs on its flag's bit.
    Role role;
    bool* matched;
  };

  std::span<Glob> globs_;
  bool has_only_ = false;
  bool has_modules_ = false;
  bool has_only_for_system_calls_ = false;
  Arena arena_ = {};
};

}  // namespace ftrace
