// The functions of a trace, and which id means which function in each process. A SymbolId stands
// for one piece of code, and a NameId for one function of the source: clones and copies of a
// function share a NameId, and overloads do not.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tool/reader/program/function.h"

namespace ftrace::reader {

using NameId = uint32_t;
using SymbolId = uint32_t;

// Names for what is not a known function. Each is also the SymbolId of that name.
inline constexpr NameId kUnknownCallers = 0;
inline constexpr NameId kUnnamedFunction = 1;
inline constexpr NameId kLostCalls = 2;
inline constexpr NameId kTracingOff = 3;
inline constexpr NameId kOtherCalls = 4;
inline constexpr NameId kNotKept = 5;
inline constexpr NameId kFirstFunctionName = 6;

struct Symbol {
  NameId name = 0;
  uint32_t module = 0;
  uint64_t address = 0;
  uint32_t alias_note = 0;        // For Symbols::alias_note.
  uint32_t description : 30 = 0;  // For Symbols::description.
  bool logs_note : 1 = false;     // The running program's log has that note after the name.
  bool is_system_call : 1 = false;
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

  // `name` is as the trace has it, made printable. Until `identify`, one name is one function.
  NameId intern(std::string_view name);
  std::optional<NameId> find(std::string_view name) const;
  // The same for a name that may have aliases after it. The result has no module or address.
  Symbol intern_symbol(std::string_view name);
  void note_aliases(Symbol& symbol, std::string_view text);
  void describe_values(Symbol& symbol, std::string_view description);
  // Returns the id of the first. A module that many processes load is kept once.
  SymbolId add_module(const Module& module, std::vector<Symbol> symbols);
  // Once all modules are added, tells apart the functions that share a name. It reads the modules'
  // files where those are still as they were at `recorded_ns`.
  void identify(uint64_t recorded_ns);
  // Names the modules whose files are of no use.
  void warn_of_absent_binaries() const;
  // For each module, whether some of its functions are known only by their addresses.
  std::vector<bool> modules_lacking_names() const;

  size_t name_count() const { return functions_.size(); }
  // The short name, which other functions may have too. Labels tells them apart.
  std::string_view name(NameId id) const { return functions_[id].name; }
  const Functions& functions() const { return functions_; }
  size_t symbol_count() const { return symbols_.size(); }
  const Symbol& symbol(SymbolId id) const { return symbols_[id]; }
  // What follows the name in the call log: " [or on_close]", or most often nothing.
  bool logs_note(SymbolId id) const { return symbols_[id].logs_note; }
  const std::string& alias_note(SymbolId id) const { return alias_notes_[symbols_[id].alias_note]; }
  // How a function's data become values (ftrace/format/call_values.h). Empty if there is no such
  // id.
  std::string_view description(uint32_t id) const {
    return id < descriptions_.size() ? descriptions_[id] : std::string_view();
  }
  // The first has no path: it holds the names above.
  const std::vector<Module>& modules() const { return modules_; }

 private:
  void split_namesakes(std::span<const SymbolId> symbols);

  Functions functions_;
  std::deque<std::string> storage_;  // for the keys of `ids_`
  std::unordered_map<std::string_view, NameId> ids_;
  std::vector<std::string> alias_notes_ = {""};
  std::unordered_map<std::string, uint32_t> alias_note_ids_;
  std::vector<std::string_view> descriptions_ = {""};  // the keys of `description_ids_`
  std::unordered_map<std::string, uint32_t> description_ids_;
  std::vector<Symbol> symbols_;
  std::vector<Module> modules_;
  std::vector<std::shared_ptr<const Binary>> binaries_;  // by module; none for a call log
  std::map<Module, SymbolId> latest_copy_;
};

}  // namespace ftrace::reader
