// How `ftrace attach` finds the runtime in a running process and gives it a command. A tool of any
// release may meet a runtime of any other, so these layouts only grow at their ends.
//
// The module that holds the runtime has an ELF note, in a PT_NOTE segment, with the name
// kNoteName and the type kControlBlockNote. Its descriptor is an int32: the distance from the
// descriptor to the ControlBlock.
#pragma once

#include <cstdint>

namespace ftrace {

inline constexpr char kNoteName[] = "ftrace";
inline constexpr uint32_t kControlBlockNote = 1;

// How many traces one process can have at once: its own, and the rest by attaching.
inline constexpr uint32_t kMaxTraces = 4;

enum class Command : uint32_t {
  kAttach = 1,  // start tracing with the request's flags
  kDetach = 2,  // restore the NOPs, finish every output and close it
  // The calling thread was blocked in a system call before the trace began, and will go back to it.
  // The request's `flags` start with a BlockedCall. Only a runtime with an `errand` may know this.
  kShowSystemCall = 3,
};

struct BlockedCall {
  int64_t number;
  uint64_t arguments[6];
  uint64_t stack_pointer;
};

enum class Reply : uint32_t {
  kNone = 0,  // set by the tool; the runtime's last act is to replace it
  kDone = 1,
  kRetry = 2,    // the borrowed thread is inside the runtime: let it run, then ask again
  kRefused = 3,  // `message` says why
};

// What becomes of an attached trace in a child that the program forks.
enum class Children : uint32_t {
  kDropped = 0,
  // The child writes a NUL, its process id in decimal and a newline on the console.
  kAnnounced = 1,
  // The child announces itself in that way, and goes on with the trace until it is given kDetach
  // itself. A process that is about to exec announces the id 0.
  kFollowed = 2,
};

struct ControlRequest {
  Command command;
  Reply reply;
  // The strings end with a NUL.
  char flags[8192];      // spelled as in the FTRACE variable
  char directory[4096];  // where relative paths in the flags start
  // A file or FIFO that stands in for the program's stderr while attached: it takes the log of
  // --ftrace, the table of --ftrace-stats and the runtime's messages. It is opened for appending,
  // and a FIFO must already have its reader. For kDetach, it says which trace to end.
  char console[4096];
  char message[1024];
  // Each command has a new serial number, and a retry of a command repeats its number.
  uint64_t serial;
  // From version 3. A runtime with no `call_and_return` takes every value for kDropped.
  Children children;
};

// The runtime ends the attached traces before the program installs a seccomp filter that might kill
// it for the runtime's system calls. From then on, no tool may call the runtime.
enum class Sandbox : uint32_t { kOpen = 0, kClosing = 1, kClosed = 2 };

struct ControlBlock {
  // 1 if the runtime takes only one trace at a time, and 2 or more if it takes several.
  uint32_t version;
  uint32_t ready;  // nonzero once the runtime has started and can take commands
  // A debugger fills in *request, stops any one thread, and makes it call `control`, a C function
  // with no arguments, on the stack that ends at `stack_top`. The function is async-signal-safe
  // and touches no vector register, errno or memory of the program. It never calls nanosleep, which
  // would make the kernel forget how to resume a timed wait that the thread was stopped in.
  uint64_t control;
  uint64_t stack_top;
  uint64_t request;
  // For instrumented libraries: the address of the runtime's Services (ftrace/abi/services.h).
  uint64_t services;
  // The two routines of borrowed_thread.S, in ftrace/arch/.
  uint64_t call_and_sleep;
  uint64_t finish_call;
  // The rest is from version 3, and each is 0 in a runtime that lacks it.
  uint64_t errand;  // The address of its Errand (ftrace/abi/errand.h).
  // Two routines of returning_thread.S, in ftrace/arch/.
  uint64_t call_and_return;
  uint64_t wait_and_return;
  uint64_t join;  // The address of its JoinBlock (ftrace/abi/join.h), if a tool has put it there.
  Sandbox sandbox;
};

}  // namespace ftrace
