// Finds one VALUE in a trace's calls, for --where, --by and --sum.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tool/reader/trace/call_sink.h"
#include "tool/reader/trace/trace.h"
#include "tool/values/language.h"

namespace ftrace::reader {

class ValueQuery {
 public:
  // Looks among the `functions`, which are by NameId. If none has the value, throws an Error that
  // begins with `flag` and lists the values that they do have.
  ValueQuery(const Trace& trace, values::Expression value, const std::vector<bool>& functions,
             const std::string& flag);

  // By NameId, those that have it.
  const std::vector<bool>& functions() const { return has_value_; }

  // As the log shows it. It is "?" if this call lacks it.
  std::string text_in(const Frame& frame) const;
  // Parses such a text, or a constant. An enum's name gives its number.
  values::Constant read(const Frame& frame, std::string_view text) const;
  // No comparison holds for a value that is not known.
  bool holds(const Frame& frame, values::Comparison comparison,
             const values::Constant& constant) const;

 private:
  std::optional<std::string> find(std::string_view values) const;
  void note_enums(const Symbol& symbol);

  const Symbols& symbols_;
  values::Expression value_;
  // The value's name with no selector, with one and so on. A trace may have a whole structure.
  std::vector<std::string> names_;
  std::vector<bool> has_value_;
  // A name that stands for two numbers has none here.
  std::map<std::pair<NameId, std::string>, std::optional<__int128>> enums_;
};

// By NameId, whether some of the function's calls may have values.
std::vector<bool> functions_with_values(const Trace& trace);

}  // namespace ftrace::reader
