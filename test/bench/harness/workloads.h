// The two programs that every tracer runs. Each serves a given number of similar requests.
#pragma once

#include <string>

#include "test/bench/harness/child.h"

namespace ftrace::bench {

struct Workload {
  std::string name;  // a tag, and the stem of its programs in bench.mk
  std::string title;
  // Called once a request, around all of the request's work, and never inlined.
  std::string request_function;
  long calls_per_request;
  bool calls_are_exact;  // else they depend on what the compiler inlines
  Words (*arguments)(long requests);

  long requests_for(double calls) const { return 1 + static_cast<long>(calls) / calls_per_request; }
};

extern const Workload kRecursion;
extern const Workload kDuktape;
// kRecursion with its requests shared between two threads.
extern const Workload kRecursionInTwoThreads;

}  // namespace ftrace::bench
