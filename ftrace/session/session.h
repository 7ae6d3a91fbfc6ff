// One trace: its options, its selection of functions and its outputs. It comes from start-up, the
// API or an attach, and lasts until the process ends or it is closed. Within it, tracing goes on
// and off. Use it only inside a CriticalSection, unless a function says otherwise.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <utility>

#include "ftrace/abi/control.h"
#include "ftrace/base/lock.h"
#include "ftrace/base/text.h"
#include "ftrace/outputs/trace.h"
#include "ftrace/session/output_list.h"

namespace ftrace {

class Session;
class ThreadTrace;

inline constexpr std::string_view kNoMemoryToTrace = "there is no memory to trace in";

enum class Origin : uint8_t { kCommandLine, kEnvironment, kProgram, kAttach };

// Why a call has reached no output. The last two count whole threads, and calls that lack a value.
enum class Miss : uint8_t {
  kTooDeep,
  kLongHandler,
  kUnblocked,
  kNoMemory,
  kThreadWithoutMemory,
  kSkippedPage,
  kCount
};

// Keeps a session's memory, and that of all its threads' traces. The last one to go frees it.
class SessionRef {
 public:
  SessionRef() = default;
  explicit SessionRef(Session* session);
  SessionRef(SessionRef&& other) noexcept : session_(std::exchange(other.session_, nullptr)) {}
  SessionRef& operator=(SessionRef&& other) noexcept {
    std::swap(session_, other.session_);
    return *this;
  }
  ~SessionRef();

  // For tables that keep plain pointers: leak() gives the reference up, and adopt() takes it back.
  Session* leak() { return std::exchange(session_, nullptr); }
  static SessionRef adopt(Session& session) {
    SessionRef reference;
    reference.session_ = &session;
    return reference;
  }

  explicit operator bool() const { return session_ != nullptr; }
  Session& operator*() const { return *session_; }
  Session* operator->() const { return session_; }

 private:
  Session* session_ = nullptr;
};

class Session {
 public:
  // It keeps a copy of `flags`, for the caller to parse into its options. Null if there is no
  // memory.
  static SessionRef create(Origin origin, std::string_view flags);

  // Opens the outputs' files, but leaves what they hold. Relative paths start in `directory`, or
  // if that is empty in the current one. `console` is a file to use in place of stderr.
  bool open(std::string_view directory, std::string_view console, Text& error);
  // One of this session's files that `other` writes too, or null.
  const OutputFile* file_shared_with(Session& other);
  bool writes_to(int fd);
  // The session has been refused, so it removes the files that open() has made.
  void discard_new_files();
  bool begin(Text& error);
  bool begin_in_child(Text& error);

  // Whether it traces the module in full.
  bool traces(const ModuleLink& link, std::string_view path, bool has_sleds);
  // Whether its budget may have the windows of a plan taken out while the program runs.
  bool may_move_windows() { return options().budget != 0 && may_trace_through_plans(); }
  bool may_trace_through_plans();
  // Applies the filters to the module's functions, and tells the outputs of them.
  void add_module(const Module& module);
  // The state for one more thread. It lives as long as the session. Null if there is no memory.
  ThreadTrace* make_thread_trace(ThreadTrace& resident);

  void before_exec();
  // These wait for the readers of the files, so the caller must hold no lock that others need.
  void flush();
  void end(Ending ending);
  void end_vfork_child(const Ending& ending);
  // Nothing more reaches the files. What has not been written by end() is dropped.
  void close_files();
  // Returns 0 or the error.
  long take_snapshot(const char* path);

  // The rest may be used from anywhere.

  Origin origin() const { return origin_; }
  Trace& trace() { return trace_; }
  const Options& options() const { return trace_.options; }
  Console& console() { return trace_.console; }
  AllOutputs::Outputs& outputs() { return outputs_; }
  // The others follow through ThreadTrace::next.
  ThreadTrace* first_thread() const { return thread_traces_; }

  OutputMask wanted();
  OutputMask following_calls();
  TraceShape shape_with(OutputMask outputs) {
    return {outputs, trace_.clock.kind(), options().min_ns != 0,
            outputs == AllOutputs::kMask<LogOutput> && outputs_.get<LogOutput>().is_sync()};
  }
  OutputMask failed();
  // The pipe, socket or terminal that its log goes to, or null.
  const OutputFile* stream();
  void count_miss(Miss why) { misses_[static_cast<size_t>(why)]++; }
  // Calls by signal handlers inside a CriticalSection, where no session can be reached.
  static inline constinit std::atomic<uint64_t> unblocked_calls = 0;

  // The Controller's notes on it.
  uint32_t serial = 0;  // It is unique in the process, and not 0 once the session has been added.
  uint32_t slot = 0;
  bool has_opened_files = false;
  bool is_closing = false;
  bool has_told_of_patch_failure = false;
  bool has_told_of_no_sleds = false;
  bool has_been_started = false;
  bool is_forked_copy = false;
  Children children = Children::kDropped;  // If it is attached.

 private:
  friend SessionRef;

  Session(Origin origin, size_t bytes) : origin_(origin), bytes_(bytes), outputs_(trace_) {}
  void destroy();
  bool open_console(std::string_view path, Text& error);
  void choose_values(const Module& module, bool is_traced);
  void give_gauges(const Module& module);
  uint64_t report_misses();

  std::atomic<uint32_t> references_ = 0;
  const Origin origin_;
  const size_t bytes_;
  OutputMask opened_ = 0;
  std::atomic<ThreadTrace*> thread_traces_ = nullptr;
  std::atomic<uint64_t> misses_[static_cast<size_t>(Miss::kCount)] = {};
  // A second thread that ends the process must wait until the first has written everything.
  Lock ending_lock_;
  bool has_ended_ = false;
  bool are_files_closed_ = false;
  Trace trace_;
  AllOutputs::Outputs outputs_;
  char directory_[kPathBytes];
};

}  // namespace ftrace
