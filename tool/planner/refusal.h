// Why a whole module cannot be planned.
#pragma once

#include <stdexcept>
#include <string>

namespace ftrace::planner {

// Its text completes "the file ...".
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void refuse_malformed(const char* what) {
  throw Refusal(std::string("is malformed: ") + what);
}

}  // namespace ftrace::planner
