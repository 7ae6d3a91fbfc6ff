// What a runtime asks of the `ftrace attach` that is attached to it: work that it cannot do inside
// the process. The tool polls this through /proc/PID/mem. The layouts only grow at their ends.
//
// The runtime fills the Errand in, adds 1 to `asked`, and waits. The tool writes `failure`, and
// then makes `answered` equal to `asked`. The runtime gives up after a while, or if the tool has
// gone. Any thread may ask, at any time between the tool's kAttach and the reply to its kDetach.
#pragma once

#include <cstdint>

namespace ftrace {

// A thread that stands at `from` is to go on at `to`.
struct ThreadMove {
  uint64_t from;
  uint64_t to;
};

struct Errand {
  enum class Kind : uint32_t {
    kNone = 0,  // It needs no answer.
    // Write the plan of the file that `module_fd` has open, and that is called `path`, to the file
    // that `answer_fd` has open.
    kPlan = 1,
    // Stop every thread but `tid`. Apply the moves to the program counter of each, to those in the
    // signal frames on every thread's stacks, and to that which a borrowed thread will get back.
    // Then answer, and keep the threads stopped until `asked` changes again.
    kHoldThreads = 2,
  };

  uint32_t asked;
  uint32_t answered;
  Kind kind;
  uint32_t tid;  // The asker's, as the process itself numbers it.
  // Which tool is asked: hash_text() of its ControlRequest::console.
  uint64_t console_hash;
  int32_t module_fd;
  int32_t answer_fd;
  uint32_t plan_version;
  uint32_t move_count;
  uint64_t moves;  // The address of the ThreadMoves, which are in order of `from`.
  // Where the asker's stack pointer was before it went to a stack of the runtime's.
  uint64_t asker_stack;
  // The strings end with a NUL.
  char path[4096];
  char failure[1024];  // Empty if the errand was done.
};

}  // namespace ftrace
