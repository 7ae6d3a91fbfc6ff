// The system calls that threads are blocked in when a trace begins. Each thread has already passed
// the sled before its call, so the tool makes it report the call to the runtime.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "ftrace/abi/control.h"
#include "tool/attach/seized_thread.h"

namespace ftrace::attach {

// A thread's blocked call, as /proc has it.
struct CallUnderWay {
  BlockedCall call;
  uint64_t return_address;
};

// By thread. It is best made before any thread is stopped: after that, the kernel says
// restart_syscall for a timed wait.
using CallsUnderWay = std::map<pid_t, CallUnderWay>;
CallsUnderWay calls_under_way(pid_t pid);

// Whether the thread has yet to come back from that call, as far as /proc tells.
bool is_still_in(const Task& thread, const CallUnderWay& earlier, uint64_t finish_call);

// The call that a stopped thread will go on with, in the program's own terms.
std::optional<CallUnderWay> call_of(const SeizedThread& thread, uint64_t finish_call);

// That call as the sled after it will see it, or nothing if there is no such sled.
std::optional<BlockedCall> as_sled_sees(const CallUnderWay& now, const Memory& memory);

// As in "fsync(5</srv/data>)".
std::string describe(const Task& thread, const Memory& memory, const BlockedCall& call);

}  // namespace ftrace::attach
