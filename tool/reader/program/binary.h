// The file of a module that a recording names: its symbols and its debug information. A file that
// is gone, or has been rebuilt since, gives neither. Any thread may use one.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "tool/reader/program/source_place.h"

struct Dwfl;
struct Dwfl_Module;

namespace ftrace::reader {

class DebugInfo;

struct Module {
  std::string path;  // raw
  std::string build_id;
  bool operator<(const Module& other) const {
    return std::tie(path, build_id) < std::tie(other.path, other.build_id);
  }
};

struct ElfFunction {
  uint64_t address;
  uint64_t size;
  std::string_view symbol;
  std::string_view file;  // for a local symbol, its source file's name if the table has that
  uint32_t unit;          // the same for all the local symbols of one object, and else 0
  bool is_strong;         // global and not weak, so no other object defines it
};

class Binary {
 public:
  // Where to look for a debug file. The servers are those of DEBUGINFOD_URLS.
  enum class Search { kThisMachine, kServersToo };

  // Recordings of one build share one Binary. A module with no build id is trusted only if its file
  // is older than `recorded_ns`.
  static std::shared_ptr<const Binary> open(const Module& module, uint64_t recorded_ns,
                                            Search search);

  Binary(Module module, uint64_t recorded_ns, Search search);
  ~Binary();

  const Module& module() const { return module_; }
  // Why the file cannot be used: "is gone", say. Empty if it can.
  std::string_view absence() const { return absence_; }

  // The symbols of the function that holds this address.
  std::span<const ElfFunction> symbols_at(uint64_t address) const;

  enum class Wanted { kFunction, kInlinedLambda };
  std::optional<SourcePlace> place_at(uint64_t address, Wanted wanted) const;
  // Warns, once, if debug information is there and `place_at` could not read it.
  void warn_of_problem() const;

 private:
  bool try_file(const std::string& path, uint64_t recorded_ns);
  void read_symbols();
  void open_debug_info() const;

  Module module_;
  std::string_view absence_ = "is gone";
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* file_ = nullptr;
  std::vector<ElfFunction> functions_;  // by address

  mutable std::mutex mutex_;  // guards libdw and the fields below
  mutable bool tried_debug_info_ = false;
  mutable std::unique_ptr<DebugInfo> debug_info_;
  mutable std::string problem_;
  mutable bool has_warned_ = false;
};

}  // namespace ftrace::reader
