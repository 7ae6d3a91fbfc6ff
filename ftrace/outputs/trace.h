// What the outputs know of the trace that they belong to, and of each thread in it.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/budget/budget.h"
#include "ftrace/budget/review_notes.h"
#include "ftrace/calls/call_stack.h"
#include "ftrace/calls/clock.h"
#include "ftrace/calls/crash.h"
#include "ftrace/calls/reentry_guard.h"
#include "ftrace/calls/wait_meter.h"
#include "ftrace/include/ftrace.h"
#include "ftrace/outputs/console.h"
#include "ftrace/outputs/identities.h"
#include "ftrace/outputs/options.h"
#include "ftrace/outputs/probe.h"
#include "ftrace/outputs/selection.h"

namespace ftrace {

struct TracedCode;

// What opening an output does with what its file already holds.
enum class Existing {
  kReplace,
  kJoinIfInUse,  // Otherwise replace. This process may be a descendant without knowing it.
  kJoin,
  kJoinOwnRun,  // Otherwise replace. The name has our process id, which may have been another's.
};

struct UserHandler {
  ftrace_handler function = nullptr;
  void* context = nullptr;
};

// The part of a trace that can change. Each thread works from a copy of its own.
struct TraceState {
  bool is_running = false;
  uint32_t run = 0;        // This changes whenever tracing is turned on.
  uint64_t paused_at = 0;  // In ticks.
  UserHandler handler = {};
};

// One thread's open calls in one trace.
struct ThreadCalls {
  explicit ThreadCalls(Frame* storage) : stack(storage) {}

  CallStack stack;
  WaitMeter waits;
  // A writer sets this after slow work, such as a flush, so that no call is charged for it.
  mutable bool tracer_has_paused = false;
  TraceState state = {};
  ReentryGuard* guard = nullptr;
  uint32_t pid = 0;
  uint32_t tid = 0;
  bool is_vfork_child = false;
  bool has_ended = false;
  Crash crash;
};

// Only `state`, `budget`, `reviews`, `fibers` and what concerns modules change once threads can see
// the trace.
struct Trace {
  // Whether the thread's open calls are from the present run, and so are really open.
  bool is_current(const ThreadCalls& thread) const {
    return state.is_running && thread.state.run == state.run;
  }
  // When the thread's open calls are taken to end, if the trace ends now.
  uint64_t end_of(const ThreadCalls& thread) const {
    return is_current(thread) ? clock.ticks() : state.paused_at;
  }

  // In the style that --ftrace-names asks for.
  std::string_view name_of(const Function& function) const {
    const Identity* identity = options.full_names ? probes.of(function).identity : nullptr;
    return identity != nullptr ? identity->name : function.name();
  }

  // The file that a flag's pattern names in this process. The path is absolute, so that the file
  // can be opened again after the program has changed directory.
  void expand_path(std::string_view pattern, Text& path) const;

  // What to do with what this file holds. It may move the clock to the file's time line.
  Existing existing_in(OutputFile& file);

  TraceState state = {};
  Clock clock = {};
  Existing existing = Existing::kReplace;
  bool may_continue_run = false;  // The files may be from before an exec that we were not told of.
  std::string_view flags;         // Each is ended by a NUL.
  std::string_view directory;     // Where relative paths start.
  // A library call may end in any function of any library, so all of those have their exits on.
  bool wants_library_exits = false;
  bool traces_libc = false;
  // A function whose result is wanted has a tail jump, so its call may end at a return site.
  bool awaits_results = false;
  std::atomic<TracedCode*> traced_code = nullptr;  // It is listed for --ftrace-libcalls.
  Selection selection;
  ProbeTable probes;
  Budget budget;
  ReviewNotes reviews;
  ParkedCalls fibers;
  Arena identities = {};  // And whatever else the probes point to.
  values::ProgramMemory memory;
  Options options = {};
  Console console;
};

// Whether the pattern has a %p, and so gives each process a file of its own.
bool is_per_process(std::string_view pattern);

// True if `result` is 0. Otherwise `error` says why the file that `pattern` names failed to open.
bool check_opened(long result, std::string_view pattern, Text& error);

}  // namespace ftrace
