// Decides where a function's arguments and result really are. The calling convention says so only
// for a function that the optimiser has left as it was declared, and DWARF only for code that is
// optimised, so the two are checked against each other and against the machine code. What stays in
// doubt gets no place. docs/values-sources.md has the rules.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tool/values/convention.h"
#include "tool/values/module.h"

namespace ftrace::values {

struct Layout {
  Signature signature;
  std::vector<Place> parameters;  // One for each of the signature's.
  Place result;
  // Where more or less is known of particular calls: their parameters, by the return address.
  std::map<uint64_t, std::vector<Place>> by_call = {};
  std::optional<Spare> spare;  // Where a variadic function's further arguments begin.
};

// For a function that is known to follow the convention.
Layout conventional_layout(Signature signature);

class Filling;

class Layouts {
 public:
  explicit Layouts(Module& module);
  ~Layouts();

  // Nothing if the function at this address has no debug information.
  std::optional<Layout> of(uint64_t address);

 private:
  class Judge;

  // The same, but for what callers leave unfilled.
  const Layout* judged(uint64_t address);

  Module& module_;
  std::unique_ptr<Filling> filling_;
  std::map<uint64_t, std::optional<Layout>> known_;
  int depth_ = 0;
};

}  // namespace ftrace::values
