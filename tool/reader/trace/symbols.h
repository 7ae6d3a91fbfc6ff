// The functions of a trace: their names, where they were linked, and which id means which function
// in each process. Functions that share a name, such as overloads, share a NameId.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace ftrace::reader {

using NameId = uint32_t;
using SymbolId = uint32_t;

// Names for what is not a known function. Each is also the SymbolId of that name.
inline constexpr NameId kUnknownCallers = 0;
inline constexpr NameId kUnnamedFunction = 1;
inline constexpr NameId kLostCalls = 2;
inline constexpr NameId kTracingOff = 3;
inline constexpr NameId kOtherCalls = 4;
inline constexpr NameId kFirstFunctionName = 5;

struct Module {
  std::string path;  // raw
  std::string build_id;
  bool operator<(const Module& other) const {
    return std::tie(path, build_id) < std::tie(other.path, other.build_id);
  }
};

struct Symbol {
  NameId name = 0;
  uint32_t module = 0;
  uint64_t address = 0;
  bool operator==(const Symbol&) const = default;
};

// Consecutive function ids, which stand for consecutive symbols.
struct IdRange {
  uint32_t first_id = 0;
  uint32_t count = 0;
  SymbolId first_symbol = 0;

  bool holds(uint32_t id) const { return id - first_id < count; }
  SymbolId symbol_of(uint32_t id) const { return first_symbol + (id - first_id); }
};

// What function ids mean in one process.
class IdSpace {
 public:
  void add(const IdRange& range) { ranges_.emplace(range.first_id, range); }
  // Ids up to `last_id` mean what they do in `parent`. Both spaces have all their ranges by now.
  void inherit(const IdSpace& parent, uint32_t last_id);
  // The range that holds `id`. An id that no module names stands for kUnnamedFunction.
  IdRange find(uint32_t id) const;

 private:
  std::map<uint32_t, IdRange> ranges_;
  const IdSpace* parent_ = nullptr;
  uint32_t last_inherited_ = 0;
};

class Symbols {
 public:
  Symbols();

  // `name` is printable.
  NameId intern(std::string_view name);
  std::optional<NameId> find(std::string_view name) const;
  // Returns the id of the first. A module that many processes load is kept once.
  SymbolId add_module(const Module& module, std::vector<Symbol> symbols);

  size_t name_count() const { return names_.size(); }
  std::string_view name(NameId id) const { return names_[id]; }
  size_t symbol_count() const { return symbols_.size(); }
  const Symbol& symbol(SymbolId id) const { return symbols_[id]; }
  // The first has no path: it holds the names above.
  const std::vector<Module>& modules() const { return modules_; }

 private:
  std::deque<std::string> storage_;
  std::vector<std::string_view> names_;
  std::unordered_map<std::string_view, NameId> ids_;
  std::vector<Symbol> symbols_;
  std::vector<Module> modules_;
  std::map<Module, SymbolId> latest_copy_;
};

}  // namespace ftrace::reader
