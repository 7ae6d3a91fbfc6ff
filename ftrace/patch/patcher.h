// Turns a module's sleds on and off, one function at a time, while other threads run through them.
//
// A sled that is on keeps its target until it is turned off. To change the target, the sled would
// have to be neutral for a moment, and the calls made in that moment would be lost.
#pragma once

#include <cstddef>

#include "ftrace/base/sort.h"
#include "ftrace/patch/thunk_block.h"
#include "ftrace/program/module.h"

namespace ftrace {

class Patcher {
 public:
  explicit Patcher(Module& module) : module_(module) {}

  // `function` is an index into the module's functions, or markers(). Nothing changes in the code
  // until commit(), so that any number of changes share its system calls.
  void turn_on(size_t function, const Stubs& stubs) { set(function, &stubs, Hook::kAll); }
  void turn_on_exits(size_t function, const Stubs& stubs) {
    set(function, &stubs, Hook::kAllButEntry);
  }
  void turn_on_landings(size_t function, const Stubs& stubs) {
    set(function, &stubs, Hook::kLandings);
  }
  // The returns stay on even if only the landings are asked for later.
  void turn_on_returns(size_t function, const Stubs& stubs) {
    set(function, &stubs, Hook::kReturnsAndLandings);
  }
  void let_rest(size_t function, const Stubs& stubs) { set(function, &stubs, Hook::kResting); }
  void turn_off(size_t function) { set(function, nullptr, Hook::kAll); }
  size_t markers() const { return module_.functions.size(); }

  // Returns 0 or the first error. A later commit tries again to make a change that has failed.
  long commit();

  // None of the program's code has run, so no thread can be in a sled, and one write turns it on.
  static inline constinit bool is_before_the_program = false;

 private:
  void set(size_t function, const Stubs* stubs, Hook::Part part);
  std::span<const Sled> sleds_that_may_change() const;

  Module& module_;
  long error_ = 0;
  size_t turned_on_ = 0;  // A count of functions.
  // The functions that have to change lie in this range.
  size_t first_change_ = SIZE_MAX;
  size_t last_change_ = 0;
};

// For sleds that belong to no function. Each change is a sled and what it is to call, or 0. Returns
// 0 or the error.
long change_sleds(const Image& image, SledShape shape, std::span<const Keyed> changes);
inline long change_sled(const Image& image, SledShape shape, uintptr_t sled, uintptr_t stub) {
  const Keyed change = {sled, stub};
  return change_sleds(image, shape, {&change, 1});
}

}  // namespace ftrace
