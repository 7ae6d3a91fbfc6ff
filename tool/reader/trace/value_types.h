// What a trace says of its values before any call is read, and the mistakes that this finds.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tool/reader/io/messages.h"
#include "tool/reader/trace/value_query.h"

namespace ftrace::reader {

// No function of the trace has the value that an option names.
class MissingValue : public Error {
 public:
  using Error::Error;
};

// An error lists at most this many of the valid names.
inline constexpr size_t kMaxListedNames = 30;

// The values of a call of which nothing is known. They have every name, and every field. In a saved
// log, they are samples.
std::string blank_values(const Symbol& symbol);

// For a field of a structure, this describes the whole structure.
struct ValueType {
  bool has_text = false;
  std::vector<std::pair<std::string, __int128>> enums;
};
ValueType type_of(const Symbols& symbols, const Symbol& symbol, const values::Expression& value);

// Throws an Error that begins with `flag` if the value is a number, and the constant is not.
void check_constant(const Symbols& symbols, const ValueQuery& query,
                    const values::Condition& condition, const std::string& flag);

}  // namespace ftrace::reader
