// What an output is. Each has two classes: one derived from Output for each session, and one
// derived from OutputWriter for each thread in it. The session calls them through templates, so a
// class overrides a function here by declaring one of the same name, and nothing is virtual.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "ftrace/base/process_page.h"
#include "ftrace/calls/event.h"
#include "ftrace/format/recording.h"
#include "ftrace/outputs/trace.h"
#include "ftrace/program/module.h"

namespace ftrace {

// The entry or the exit of a call that the filters show.
struct Call {
  // The shown calls that are open, with this one last.
  Frames open() const { return {&frame - depth, depth + 1}; }
  Frames callers() const { return {&frame - depth, depth}; }

  Frame& frame;
  size_t depth;
  uint64_t ticks;
  bool is_timed;         // False with --ftrace-clock=none.
  bool has_min = false;  // Whether there is a --ftrace-min.
  // The argument or result registers. It is empty at an exit that was no return, and on a fast
  // path. A system call never takes one, and has its values here (format/values.h).
  std::string_view values = {};
  // At an exit: it may only be that the call's fiber has stopped.
  Closing closing = Closing::kReturned;
  // When a call resumes: the time of the exit that was kParked, or 0 if there was none here.
  uint64_t parked_at = 0;
  // The data of its arguments or its results (format/call_values.h), on the generic path.
  std::string_view data = {};

  bool is_suspended() const { return closing >= Closing::kParked; }
};

// A marker, a system call or a signal.
struct Note {
  EventKind kind;
  Frames open;
  uint64_t ticks;
  uint32_t stack_bytes;
  std::string_view payload;
};

// Where the time has gone since the thread's last event. There is at least one open call.
struct Wait {
  recording::WaitRecord record;
  Frames open;
  uint64_t ticks;
};

// How a trace ends, or may be about to. kUnknown takes back an ending that has come to nothing.
struct Ending {
  recording::Ending how;
  int status = 0;
  bool is_final = true;         // False before an exec or an abort, which may come to nothing.
  bool is_crash = false;        // By a signal, or by a sanitizer's report.
  bool is_own_doing = false;    // The calling thread brought the crash about.
  uintptr_t stack_pointer = 0;  // The calling thread's, in the program.
  uint64_t missed_calls = 0;    // Calls that reached no output, since the last Ending.
};

// Only its own thread calls these, with its ReentryGuard held.
class OutputWriter {
 public:
  // Whether the writer uses exits. If no writer does, an exit reads no clock.
  static constexpr bool kHearsExits = false;

  // The fast path asks every writer whether it can take the event, and then has each put it. These
  // four are inline, and use no function that is not. A signal handler may jump out of them at any
  // instruction, after which recover() is called.
  bool can_put_entry(const Call& /*call*/) { return true; }
  void put_entry(const Call& /*call*/) {}
  // The answer may be of any type that converts to bool, to keep what has been looked up.
  bool room_for_exit(const Call& /*call*/) { return true; }
  void put_exit(const Call& /*call*/, bool /*room*/) {}

  // The generic path. A writer makes room here, so that the fast path can take the next event.
  void enter(const Call& /*call*/, bool /*is_resumed*/) {}
  void leave(const Call& /*call*/, bool /*has_returned*/) {}
  // The last of these open calls, and perhaps more, have just been resumed.
  void resumed(Frames /*open*/, uint64_t /*ticks*/) {}
  void note(const Note& /*note*/) {}
  void wait(const Wait& /*wait*/) {}
  // The thread's Crash has a new signal. The program's handler, if it has one, has yet to run.
  void crash_begins(const Note& /*note*/) {}
  void recover() {}
  // A signal handler has forked in the middle of an event, and this is the child. Nothing that the
  // event still does may reach a file.
  void disown() {}
  void thread_ends() {}
  // Tracing was off from `paused_at` until now, and the open calls are about to be forgotten.
  void restart(uint64_t /*paused_at*/) {}

  // The session is over, and no thread can use this writer any more.
  void free_memory() {}

 private:
  template <typename>
  friend class Output;

  OutputWriter* next_ = nullptr;
  uint32_t listed_in_ = 0;  // The epoch of the process whose list it is in.
};

// These run in a CriticalSection. A derived class must add two functions:
//
//   bool is_wanted() const;
//       Whether the trace has this output now.
//   bool start(Writer&, ThreadCalls&);
//       Readies a writer for a new thread, or for a thread that has forked. The writer may have
//       served a thread which has ended. False if there is no memory.
template <typename WriterType>
class Output {
 public:
  using Writer = WriterType;

  explicit Output(Trace& trace) : trace_(trace) {}

  bool follows_calls() const { return true; }
  bool follows_vfork_child() const { return true; }
  // Once this is true, the output must no longer be wanted.
  bool has_failed() const { return false; }
  bool prints_on_console() const { return false; }
  const OutputFile* file() const { return nullptr; }

  // open() leaves what the files hold, so that a trace that is refused changes nothing. begin()
  // follows once the trace is certain. In a forked child, begin_in_child() takes the place of both.
  bool open(Text& /*error*/) { return true; }
  bool begin(Text& /*error*/) { return true; }
  bool begin_in_child(Text& /*error*/) { return true; }
  // The module's probes have their filters applied, and this may add to them.
  void add_module(const Module& /*module*/) {}
  // Writes out what all the threads have buffered.
  void flush() {}
  // It comes before end(), and also in a forked child that has not begun.
  void before_exec() {}
  void end(const Ending& /*ending*/) {}
  // The calling process is a child of vfork, and only it ends.
  void end_vfork_child(const Ending& /*ending*/) {}
  // Threads may still be in the middle of an event, but nothing more reaches a file.
  void close() {}
  void free_memory() {}

  // In a forked child, the writers are those of the parent's threads.
  void forget_writers() { writers_ = nullptr; }

 protected:
  // Returns whether the writer is new to this process.
  bool enlist(Writer& writer) {
    if (writer.listed_in_ == process_epoch()) return false;
    writer.listed_in_ = process_epoch();
    writer.next_ = writers_;
    while (!writers_.compare_exchange_weak(writer.next_, &writer)) continue;
    return true;
  }

  // Their threads may be running, or may have ended.
  template <typename Visit>
  void for_each_writer(Visit visit) {
    for (OutputWriter* writer = writers_; writer != nullptr; writer = writer->next_) {
      visit(*static_cast<Writer*>(writer));
    }
  }

  Trace& trace_;

 private:
  std::atomic<OutputWriter*> writers_ = nullptr;
};

}  // namespace ftrace
