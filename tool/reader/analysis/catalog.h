// Finds the same function in several traces, which may be of different builds of a program.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "tool/reader/trace/symbols.h"

namespace ftrace::reader {

// By a trace's own NameId, the index of that function in a Catalog.
using Renumbering = std::vector<NameId>;

class Catalog {
 public:
  // Whether functions can be the same only if their modules have the same file name.
  enum class Modules { kMustMatch, kMayDiffer };

  explicit Catalog(Modules modules) : modules_(modules) {}

  // No two functions of one trace get the same index, and the first trace keeps its own.
  Renumbering add(const Functions& functions);

  // Where the functions of one name in two traces cannot all be paired off, because a binary is
  // gone, makes them one function.
  void merge_unpaired(Renumbering& a, Renumbering& b);

  const Functions& functions() const { return functions_; }

 private:
  // The texts by which a function can be recognised, the surest first. Some may be empty.
  using Keys = std::vector<std::string>;

  static std::vector<Keys> keys_of(const Functions& functions);
  void remember(Keys keys, NameId id);

  Modules modules_;
  Functions functions_;
  std::unordered_multimap<std::string, NameId> by_key_;
};

}  // namespace ftrace::reader
