// What a runtime asks of the `ftrace attach` that is attached to it: work that it cannot do inside
// the process. Tools poll this through /proc/PID/mem, and the one whose turn it is does the work.
// The layouts only grow at their ends.
//
// The runtime fills the Errand in, adds 1 to `asked`, and waits. The tool writes `failure`, and
// then makes `answered` equal to `asked`. The runtime gives up after a while, or if the tool has
// gone. Any thread may ask, at any time between the tool's kAttach and the reply to its kDetach.
#pragma once

#include <cstdint>

namespace ftrace {

// A thread that is stopped at `from` must resume at `to`.
struct ThreadMove {
  uint64_t from;
  uint64_t to;
};

struct Errand {
  enum class Kind : uint32_t {
    kNone = 0,  // It needs no answer.
    // Write the plan of the file that `module_fd` has open, and that is called `path`, to the empty
    // memfd `answer_fd`.
    kPlan = 1,
    // Stop every thread. Apply the moves to the program counter of each, to those in the
    // signal frames on every thread's stacks, and to that which a borrowed thread will get back.
    // Then answer, and let only `tid` run until `asked` changes again, even if the tool is killed.
    kHoldThreads = 2,
    // As kPlan, but `answer_fd` holds a request, which the value plan replaces (value_plan.h).
    kValuePlan = 3,
  };

  uint32_t asked;
  uint32_t answered;
  Kind kind;
  uint32_t tid;       // The asking thread, as the process itself numbers it.
  int32_t module_fd;  // It is -1 if the process cannot open the file.
  int32_t answer_fd;
  uint32_t plan_version;
  union {
    uint32_t move_count;
    uint32_t ignores_sleds;  // For kPlan: the runtime cannot use the sleds that the module has.
  };
  // The address of the ThreadMoves, which are in order of `from`. For kPlan, that of the module's
  // ELF header.
  uint64_t moves;
  // The strings end with a NUL.
  char path[4096];
  char failure[1024];  // Empty if the errand was done.
};

}  // namespace ftrace
