// One function of the source code, and what is known of it. A recording gives a short name, a
// module and an address; the rest comes from the module's file, if that is still there.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tool/reader/program/binary.h"

namespace ftrace::reader {

enum class NameStyle { kShort, kFull };

// Names are printable.
struct Function {
  std::string name;  // the short name

  // Where its code is, or one copy of that. A call log has no binary.
  std::shared_ptr<const Binary> binary = {};
  uint64_t address = 0;
  const ElfFunction* symbol = nullptr;
  // The other symbols that `binary` has at the addresses of its code.
  std::vector<const ElfFunction*> other_symbols = {};

  // What the trace itself says of those, which is used if the binary is gone.
  std::string alias_note = {};
  // These are set if the code is an invoker of the standard library with a lambda inlined into it.
  std::string lambda = {};   // the lambda's type
  std::string invoker = {};  // the invoker's short name

  // The name that the call log gives it. The runtime does not look inside an invoker.
  const std::string& logged_name() const { return invoker.empty() ? name : invoker; }

  // Empty if not known.
  std::string signature() const;
  // The signature if that is wanted and known, and otherwise the short name.
  std::string name_in(NameStyle style) const;
  // The other functions that share its code: aliases, and those that a compiler or linker folded
  // into it. Each has its short name, or its signature if the short names are the same.
  std::vector<std::string> aliases() const;
  // As variant_of.
  std::string_view variant() const;
  // The module's file name; empty if not known.
  std::string module_name() const;
  // Warns, once for each module, if debug information is there and cannot be read.
  std::optional<SourcePlace> source() const;
};

// A function's index is its NameId.
using Functions = std::deque<Function>;

// The short name of a symbol, as a trace would show it.
std::string short_name_of(std::string_view symbol);

}  // namespace ftrace::reader
