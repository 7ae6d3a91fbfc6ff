// A program may install a seccomp filter that kills it for a system call which it never makes
// itself. The runtime can do without some of its own calls, and makes those only while every filter
// that it has seen installed would let the process live.
#pragma once

#include <cstdint>

#include "ftrace/base/system.h"

namespace ftrace::sys {

// As call(), for a system call that seccomp.cc lists. It returns -EPERM without making the call if
// a filter might kill the process for it.
long optional_call_with(long number, long a = 0, long b = 0, long c = 0, long d = 0, long e = 0);

template <typename... Arguments>
long optional_call(long number, Arguments... arguments) {
  return optional_call_with(number, word(arguments)...);
}

// While one of these lives and is true, no filter that we have seen would kill for any of those
// calls, for reading the process's CPU clock or for patching. A filter that another thread installs
// waits.
class OptionalWork {
 public:
  OptionalWork();
  OptionalWork(const OptionalWork&) = delete;
  OptionalWork& operator=(const OptionalWork&) = delete;
  ~OptionalWork();

  explicit operator bool() const { return dares_; }

 private:
  bool dares_;
};

// Whether the program has installed a filter that we have seen, or is doing so.
bool may_have_filter();

// Whether a filter would kill for one of those calls, and so perhaps for others of the runtime's.
bool has_deadly_filter();

// One of these lives while the program makes a system call that may install a filter. No optional
// call is made meanwhile.
class FilterChange {
 public:
  // These are the system call's number and first three arguments.
  FilterChange(long number, long a, long b, long c);
  FilterChange(const FilterChange&) = delete;
  FilterChange& operator=(const FilterChange&) = delete;
  ~FilterChange();

  // Takes the call's result, which is negative if it has failed, and returns it.
  long finish(long result) const;

 private:
  enum class Mode : uint8_t { kNone, kStrict, kFilter };

  Mode mode_ = Mode::kNone;
  uintptr_t program_;
};

}  // namespace ftrace::sys
